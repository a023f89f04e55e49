// The benchmarks' loops, as every simulated rank runs them. Messages carry no data.
//
// A simulation has no noise to average out, so a loop runs only until it is steady. All ranks begin each size together.
#include "calibrate/simulation/one_sided.h"
#include "calibrate/simulation/simulation.h"
#include "engine/observer.h"
#include "ranks/common/program.h"
#include "ranks/fibers/fibers.h"
#include "smpi3/bindings/checks.h"
#include "smpi3/coll/run/run.h"
#include "smpi3/coll/selection/selection.h"

#include <stdio.h>
#include <unistd.h>

enum { MOST_TURNS = 8, MESSAGES_FOR_TURNS = 2048, REPLY_BYTES = 4, BYTES_AS_COSTLY_AS_A_MESSAGE = 256 << 10 };
#define TIME_BETWEEN_SIZES (1800 * SECOND)

static struct {
  const Series *series;
  Timing *timings;
  double *paces; // by point: of the links between nodes, in a long ring
  Observer observer;
  int ranks_done;
  int *counts;        // of a reduce-scatter
  MPI_Count elements; // their sum
  char outgoing, incoming;
} current;

// What a rank does in a loop.
typedef struct {
  int rank, bytes;
  int peer; // in a loop of pairs
  bool leads;
} Role;

static void send_to(int peer, int bytes) { MPI_Send(&current.outgoing, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD); }

static void receive_from(int peer, int bytes) {
  MPI_Recv(&current.incoming, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void start_send(int peer, int bytes, MPI_Request *request) {
  MPI_Isend(&current.outgoing, bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, request);
}

static int along_ring(const Role *role, int step) {
  int ranks = current.series->is.ranks;
  return ranks == 2 ? role->peer : (role->rank + step + ranks) % ranks;
}

static void ping_pong(const Role *role) {
  if (role->leads) send_to(role->peer, role->bytes);
  receive_from(role->peer, role->bytes);
  if (!role->leads) send_to(role->peer, role->bytes);
}

static void ping_ping(const Role *role) {
  MPI_Request request;
  start_send(role->peer, role->bytes, &request);
  receive_from(role->peer, role->bytes);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void stream(const Role *role) {
  int window = current.series->is.window, count = 0;
  bool both_ways = current.series->is.loop == LOOP_TWO_WAY;
  g_autofree MPI_Request *requests = g_new(MPI_Request, (size_t)2 * window);
  for (int index = 0; (both_ways || !role->leads) && index < window; index++)
    MPI_Irecv(&current.incoming, role->bytes, MPI_BYTE, role->peer, 0, MPI_COMM_WORLD, &requests[count++]);
  for (int index = 0; (both_ways || role->leads) && index < window; index++)
    start_send(role->peer, role->bytes, &requests[count++]);
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  if (!both_ways || current.series->is.replies) (role->leads ? receive_from : send_to)(role->peer, REPLY_BYTES);
}

static void sendrecv(const Role *role) {
  MPI_Sendrecv(&current.outgoing, role->bytes, MPI_BYTE, along_ring(role, 1), 0, &current.incoming, role->bytes,
               MPI_BYTE, along_ring(role, -1), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void exchange(const Role *role) {
  MPI_Request requests[2];
  for (int side = 0; side < 2; side++) start_send(along_ring(role, 1 - 2 * side), role->bytes, &requests[side]);
  for (int side = 0; side < 2; side++) receive_from(along_ring(role, 2 * side - 1), role->bytes);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static Datatype *element_type(const Role *role) {
  const Experiment *experiment = &current.series->is;
  if (!(experiment->collective & REDUCTIONS)) return PREDEFINED_TYPE(MPI_BYTE);
  if (experiment->type != 0) return PREDEFINED_TYPE(experiment->type);
  return PREDEFINED_TYPE(element_bytes(experiment, role->bytes) == 1 ? MPI_UINT8_T : MPI_FLOAT);
}

// The first ranks get an element more, if a vector cannot be cut evenly. All ranks share the array.
static Counts uneven_counts(MPI_Count elements) {
  int ranks = current.series->is.ranks;
  if (current.counts == NULL) current.counts = g_new(int, ranks);
  for (int rank = 0; current.elements != elements && rank < ranks; rank++)
    current.counts[rank] = (int)(elements / ranks + (rank < elements % ranks));
  current.elements = elements;
  return counts_of_ints(current.counts);
}

static void cut_vector(Arguments *call, const Role *role) {
  MPI_Count elements = call->input.count, ranks = current.series->is.ranks;
  call->input.count = call->output.count = elements / ranks;
  if (call->collective != SMPI3_REDUCE_SCATTER || elements % ranks == 0) return;
  call->input.counts = uneven_counts(elements);
  call->output.count = counts_at(call->input.counts, role->rank);
}

// Equal blocks serve for the calls with counts too. A reduction is a sum.
static void call_collective(const Role *role) {
  static Tally tally = {"calls", "a collective", 0};
  Smpi3Collective collective = current.series->is.collective;
  Datatype *type = element_type(role);
  Arguments call = {.collective = collective, .comm = self->world, .size_only = true};
  Operand block = {.count = role->bytes / type->size, .type = type};
  if (role->rank == 0 || !(collective & SCATTERS)) call.input = block;
  if (role->rank == 0 || !(collective & (GATHERS | SMPI3_REDUCE))) call.output = block;
  if (collective & REDUCE_SCATTERS && !current.series->is.sizes_of_blocks) cut_vector(&call, role);
  if (collective & REDUCTIONS) call.op = op_from_handle(MPI_SUM);
  Request *none = NULL;
  port_enter(&tally, NULL);
  run_call(&call, &none);
  port_leave();
}

// A reading of the clock takes time, as it did in the benchmark. MPI_Wtime's double would lose picoseconds.
static SimTime read_clock(void) {
  MPI_Wtime();
  return core_now();
}

// The job of a pair may hold other ranks, which only fill the place round it.
static void barrier(const Role *role) {
  if (is_pair(&current.series->is))
    sendrecv(&(Role){.rank = role->rank, .peer = role->peer});
  else
    MPI_Barrier(MPI_COMM_WORLD);
}

typedef void Turn(const Role *role);

// Each turn sets the order in which ranks begin the next, so the first ones are unlike the rest, and are not counted.
static int warm_up(int turns) { return runs_once(&current.series->is) ? 0 : (turns + 1) / 2; }

static double time_one_by_one(const Role *role, Turn *turn, int turns, int barriers) {
  bool is_timing = role->leads || current.series->is.loop == LOOP_COLLECTIVE;
  SimTime total = 0;
  for (int done = -warm_up(turns); done < turns; done++) {
    for (int passed = 0; passed < barriers; passed++) barrier(role);
    SimTime began = is_timing ? read_clock() : 0;
    turn(role);
    SimTime ended = is_timing ? read_clock() : 0;
    if (done >= 0) total += ended - began;
  }
  return time_in_seconds(total) / turns;
}

static double time_together(const Role *role, Turn *turn, int turns) {
  for (int done = 0; done < warm_up(turns); done++) turn(role);
  SimTime began = core_now();
  for (int done = 0; done < turns; done++) turn(role);
  return time_in_seconds(core_now() - began) / turns;
}

static double time_turns(const Role *role, Turn *turn, int turns) {
  const Experiment *experiment = &current.series->is;
  if (experiment->pace == PACE_TOGETHER) return time_together(role, turn, turns);
  return time_one_by_one(role, turn, turns, experiment->pace == PACE_AFTER_BARRIER);
}

// Turns may differ from each other for ever, so as many are timed as come cheap.
static int turns_of(int64_t messages) { return (int)CLAMP(MESSAGES_FOR_TURNS / messages, 1, MOST_TURNS); }

// A pair that streams one way is steady at once.
static double time_stream(const Role *role) {
  const Experiment *experiment = &current.series->is;
  bool is_steady = is_pair(experiment) && experiment->loop == LOOP_STREAM;
  int turns = is_steady ? 1 : turns_of((int64_t)experiment->ranks * experiment->window);
  return time_turns(role, stream, turns) / experiment->window;
}

static double time_collective(const Role *role) {
  const Experiment *experiment = &current.series->is;
  if (experiment->statistic == STATISTIC_EACH_SLOWEST) return time_one_by_one(role, call_collective, 1, 2);
  int64_t ranks = experiment->ranks;
  int64_t messages = ranks * (experiment->collective & (ALLTOALLS | ALLGATHERS) ? ranks : g_bit_storage(ranks));
  return time_turns(role, call_collective, turns_of(messages));
}

// A delay goes round a ring, and dies away slowly.
static int ring_turns(void) { return CLAMP(MESSAGES_FOR_TURNS / current.series->is.ranks, MOST_TURNS, 8 * MOST_TURNS); }

// Once the incast has filled the buffer behind rank 1's link, its other message is as slow as its share of the incast.
static SimTime beside_incast(const Role *role) {
  enum { TAG = 1 };
  int ranks = current.series->is.ranks, count = 0;
  g_autofree MPI_Request *requests = g_new(MPI_Request, role->rank == 0 ? ranks : 1);
  for (int sender = 1; role->rank == 0 && sender < ranks; sender++)
    MPI_Irecv(&current.incoming, role->bytes, MPI_BYTE, sender, TAG, MPI_COMM_WORLD, &requests[count++]);
  barrier(role);
  SimTime began = core_now();
  if (role->rank > 0) MPI_Isend(&current.outgoing, role->bytes, MPI_BYTE, 0, TAG, MPI_COMM_WORLD, &requests[count++]);
  if (role->rank == 1) send_to(2, role->bytes), receive_from(2, REPLY_BYTES);
  if (role->rank == 2) receive_from(1, role->bytes), send_to(1, REPLY_BYTES);
  SimTime ended = core_now();
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  return ended - began;
}

// The mean over all ranks is rank 1's time.
static double time_victim(const Role *role) {
  SimTime total = 0;
  for (int done = -1; done < 2; done++) total += (done >= 0) * beside_incast(role);
  return role->rank == 1 ? time_in_seconds(total) / 2 * current.series->is.ranks : 0;
}

// Each rank goes as fast as its core can draw, and the slowest ends the loop.
static double time_memory(const Role *role) {
  SimTime began = core_now();
  core_compute((Work){.traffic = role->bytes, .threads = 1});
  barrier(role);
  return time_in_seconds(core_now() - began);
}

static double time_loop(const Role *role) {
  switch (current.series->is.loop) {
  case LOOP_PING_PONG: return time_turns(role, ping_pong, 1) / 2;
  case LOOP_PING_PING: return time_turns(role, ping_ping, 2);
  case LOOP_STREAM:
  case LOOP_TWO_WAY: return time_stream(role);
  case LOOP_SENDRECV: return time_turns(role, sendrecv, ring_turns());
  case LOOP_EXCHANGE: return time_turns(role, exchange, ring_turns());
  case LOOP_ONE_SIDED: return one_sided_seconds(&current.series->is, role->peer, role->leads, role->bytes);
  case LOOP_VICTIM: return time_victim(role);
  case LOOP_MEMORY: return time_memory(role);
  default: return time_collective(role);
  }
}

static void add_time(guint index, const Role *role, double seconds) {
  const Experiment *experiment = &current.series->is;
  double *all = &current.timings[index].seconds;
  if (is_long_ring(experiment) && role->rank % experiment->ranks_per_node == 0)
    current.paces[index] += seconds / node_count(experiment);
  switch (experiment->statistic) {
  case STATISTIC_MEAN: *all += seconds / experiment->ranks; break;
  case STATISTIC_LEADERS: *all += role->leads ? 2 * seconds / experiment->ranks : 0; break;
  default: *all = MAX(*all, seconds);
  }
}

static void await_turn(guint size_index) {
  SimTime wait = (size_index + 1) * TIME_BETWEEN_SIZES - core_now();
  if (wait > 0) program_pass_time(core_idle, wait);
}

// Ranks in perfect step can stay so, and be quicker than any benchmark finds them. There, each size follows the
// reduction of the last one's times and a barrier.
static void fall_out_of_step(const Role *role) {
  if (!is_pair(&current.series->is))
    MPI_Reduce(&current.outgoing, &current.incoming, 1, MPI_INT8_T, MPI_SUM, 0, MPI_COMM_WORLD);
  barrier(role);
}

static void time_sizes(Role *role) {
  const Series *series = current.series;
  for (guint index = 0; index < series->points->len; index++) {
    if (!current.timings[index].is_wanted) continue;
    await_turn(index);
    fall_out_of_step(role);
    role->bytes = (int)point_at(series, index)->bytes;
    add_time(index, role, time_loop(role));
  }
}

// The last rank ends the process, since MPI_Finalize's barrier and the report are of no interest.
static _Noreturn void conclude(void) {
  for (guint index = 0; index < current.series->points->len; index++)
    current.timings[index].seconds = MAX(current.timings[index].seconds, current.paces[index]);
  _exit(0);
}

static int run_rank(RankId rank) {
  const Series *series = current.series;
  int half = is_pair(&series->is) ? series->partner : series->is.ranks / 2;
  MPI_Init(NULL, NULL);
  if (!is_pair(&series->is) || rank == 0 || rank == half)
    time_sizes(&(Role){.rank = rank, .peer = rank < half ? rank + half : rank - half, .leads = rank < half});
  if (++current.ranks_done == series->job_ranks) conclude();
  await_turn(series->points->len);
  return MPI_Finalize();
}

static void on_sent(G_GNUC_UNUSED Observer *observer, const Message *message, G_GNUC_UNUSED AgentKind agent,
                    SimTime time) {
  int64_t index = time / TIME_BETWEEN_SIZES - 1;
  if (index >= 0 && index < current.series->points->len)
    current.timings[index].work += 1 + MIN((double)message->bytes / BYTES_AS_COSTLY_AS_A_MESSAGE, 64);
}

// The time of another algorithm must not pass for that of the forced one.
static void on_counted(G_GNUC_UNUSED Observer *observer, G_GNUC_UNUSED RankId rank, const Tally *tally,
                       G_GNUC_UNUSED int64_t amount) {
  if (!selection_is_fall_back(tally)) return;
  fputs(tally->name, stderr);
  _exit(1);
}

static void begin(JobRun *run) { simulation_observe(run->simulation, &current.observer); }

void evaluation_simulate(const Job *base, const Evaluation *evaluation, Timing *timings) {
  static Job one;
  const Series *series = current.series = evaluation->series;
  one = (Job){.ranks = series->job_ranks,
              .ranks_per_node = series->job_ranks_per_node,
              .seats = series->seats,
              .platform = base->platform,
              .overrides = series_overrides(base, series, evaluation->values),
              .compute = COMPUTE_NONE,
              .size_only = true,
              .quiet = true,
              .command = (char *[]){(char *)series->is.name, NULL}};
  current.timings = timings;
  current.paces = g_new0(double, series->points->len);
  current.observer = (Observer){.sent = on_sent, .counted = series->is.algorithm != NULL ? on_counted : NULL};
  fibers_run(&one, &(FiberProgram){.main = run_rank, .begin = begin});
}
