// The engine's driver for processes.
#include "ranks/host/host.h"

#include "base/words.h"
#include "ranks/host/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// What a process takes at the least, with the kernel's share.
enum { LEAST_RANK_BYTES = 400 << 10 };

// Signals and children belong to the process, so it runs one simulation of this kind.
static JobRun *run;
static RankId partner; // with whom the stream is shared now
static bool is_finishing;

static _Noreturn void finish(const Outcome *outcome);

void processes_cut_short(const Rank *rank, Ending ending, int status, const void *site, const char *reason) {
  Outcome outcome = simulation_cut_short(rank, ending, status, reason);
  outcome.site.address = site;
  finish(&outcome);
}

// Returns the exit status of a rank that has ended properly.
static int judge_end(const Rank *rank, bool in_turn) {
  static char reason[200];
  int status = children_wait_status(rank->id);
  bool is_early = channel->stations[rank->id].active || !in_turn;
  // A shell passes its child's signal on in this form.
  int number = WIFSIGNALED(status) ? WTERMSIG(status) : is_early ? WEXITSTATUS(status) - STATUS_OF_SIGNAL(0) : 0;
  if (number > 0 && number < NSIG) {
    run_describe_signal(number, reason, sizeof reason);
    processes_cut_short(rank, ENDING_CRASH, STATUS_OF_SIGNAL(number), NULL, reason);
  }
  status = WEXITSTATUS(status);
  if (is_early) processes_cut_short(rank, ENDING_ABORT, MAX(status, 1), NULL, run_describe_early_exit(status));
  return status;
}

void channel_exchange(void) {
  bool is_back = children_run(partner);
  // This comes first, since a terminal's signal kills the ranks too.
  if (run->simulation->interruption != 0 && !is_finishing) {
    Outcome outcome = simulation_interrupted(run->simulation);
    finish(&outcome);
  }
  if (is_back) return;
  RankId casualty = children_casualty();
  if (casualty != NO_RANK && !is_finishing) judge_end(&run->simulation->ranks[casualty], false);
  // A rank that ended without reading leaves our own words in the stream, and one that was killed may leave half of
  // its.
  if (channel->writer == channel->launcher || !children_has_ended(partner) || !WIFEXITED(children_wait_status(partner)))
    channel->length = 0;
  channel->continued = false;
}

// Serves the rank until it parks or answers, and returns the last order. That is ORDER_LEAVE if the rank has ended.
static Order converse(Rank *rank) {
  for (Served served = SERVED_AND_ANSWERED;;) {
    if (served == SERVED_AND_ANSWERED) channel_pass();
    if (channel_is_read()) return (Order){.kind = ORDER_LEAVE};
    Order order = channel_read_order();
    if (order.kind == ORDER_ANSWER || (served = orders_serve(rank, order)) == SERVED_AND_PARKED) return order;
  }
}

static void resume(Rank *rank) {
  if (deputy_waits_on(orders_deputy(rank->id))) {
    rank_wait(rank);
    return;
  }
  partner = rank->id;
  orders_answer_resumption(rank);
  if (converse(rank).kind == ORDER_LEAVE) rank_end(rank, judge_end(rank, true));
}

static void begin_order(const Rank *rank, OrderKind kind) {
  partner = rank->id;
  orders_recall_deputy(rank->id);
  channel_write_order((Order){.kind = kind});
}

// The order has been written.
static Order demand(Rank *rank) {
  Order answer = converse(rank);
  if (answer.kind != ORDER_ANSWER) judge_end(rank, false);
  return answer;
}

static Handled wake_to_handle(Rank *rank, Packet *packet) {
  begin_order(rank, ORDER_HANDLE);
  channel_write_packet(packet);
  Handled handled = (Handled)demand(rank).number;
  if (handled == HANDLE_IN_SOFTWARE) {
    Packet *changed = channel_read_packet(), unchanged = *packet;
    *packet = *changed;
    *changed = unchanged;
    packet = changed;
  }
  packet_free(packet);
  return handled;
}

static Handled handle(Rank *rank, Packet *packet) {
  Handled handled = HANDLED;
  Verdict verdict = deputy_handle(orders_deputy(rank->id), packet, &handled);
  if (verdict == DEPUTY_HANDLES) return handled;
  if (verdict == DEPUTY_DECLINES) return wake_to_handle(rank, packet);
  begin_order(rank, ORDER_CONTINUE);
  return (Handled)demand(rank).number;
}

static void describe_wait(Rank *rank, WaitReport *report) {
  begin_order(rank, ORDER_DESCRIBE_WAIT);
  demand(rank);
  channel_read(report, sizeof *report);
  deputy_amend(orders_deputy(rank->id), report);
}

static pid_t process_of(const Rank *rank) { return channel->stations[rank->id].connected; }

static const RankDriver driver = {
    .name = "processes", .resume = resume, .handle = handle, .describe_wait = describe_wait, .process_of = process_of};

// A run that is cut short keeps what the ranks have written to their files.
static void flush_ranks(void) {
  for (partner = 0; partner < run->simulation->rank_count && run->simulation->interruption == 0; partner++) {
    if (!children_is_waiting(partner)) continue;
    channel_write_order((Order){.kind = ORDER_FLUSH});
    channel_pass();
  }
}

static bool none_connected(void) {
  for (RankId rank = 0; rank < run->simulation->rank_count; rank++)
    if (channel->stations[rank].connected != 0) return false;
  return true;
}

static void finish(const Outcome *outcome) {
  is_finishing = true;
  if (children_is_waiting(partner) || children_has_ended(partner)) flush_ranks();
  output_finish(run->last_lines);
  if (outcome->ending == ENDING_FINISHED && none_connected()) {
    last_lines_print(run->last_lines);
    fputs("smpi3: no rank called MPI through our library, so nothing was simulated\n", stderr);
    exit(outcome->exit_status != 0 ? outcome->exit_status : 1);
  }
  int status = run_end(run, outcome);
  children_kill_all();
  exit(interruption_conclude(status));
}

// The turn passes several times faster between processes on one core. Locks on bytes of /dev/null, which leave nothing
// behind, keep simulations that run side by side off each other's core.
static int claim_core(void) {
  cpu_set_t *allowed = &channel->all_cores;
  int locks = open("/dev/null", O_WRONLY | O_CLOEXEC), first = sched_getcpu();
  if (sched_getaffinity(0, sizeof *allowed, allowed) != 0) return -1;
  for (int tried = 0; tried < CPU_SETSIZE; tried++) {
    int core = (first + tried) % CPU_SETSIZE;
    if (CPU_ISSET(core, allowed) &&
        fcntl(locks, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = core, .l_len = 1}) == 0)
      return core;
  }
  return first;
}

static void create_channel(const Job *job) {
  const PortJob *port_job = &run->port_job;
  size_t size = sizeof(Channel) + sizeof(Station) * (size_t)run->simulation->most_ranks;
  int memory = memfd_create("smpi3", MFD_CLOEXEC);
  channel = ftruncate(memory, (off_t)size) == 0 ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0)
                                                : MAP_FAILED;
  if (channel == MAP_FAILED) run_refuse("cannot make the ranks' shared memory: %s", g_strerror(errno));
  fchmod(memory, S_IRUSR | S_IWUSR);
  channel->size = sizeof(Channel);
  channel->launcher = getpid();
  channel->core = claim_core();
  channel->job = *port_job;
  channel->settings = *port_job->settings;
  channel->cores_per_rank = run->simulation->machine->nodes->cores_per_rank;
  channel->measures = job->compute == COMPUTE_MEASURED;
  channel->has_agents = run->simulation->has_agents;
  channel->preempts = run->simulation->machine->cores->is_preempted;
  channel->bursts_may_park = bursts_may_park(run->bursts);
  channel->call_cost = run->simulation->machine->cores->call_cost;
  channel->time_limit = job->time_limit;
  channel->calendar_origin = job->calendar_origin;
  orders_begin(run, memory, (Bytes)size);
  children_begin(run, memory);
}

static char *start_programs(const Job *job) {
  int count = MAX(job->program_count, 1);
  g_autofree SpawnCommand *commands = g_new(SpawnCommand, count);
  for (int index = 0; index < count; index++) {
    JobProgram program = count > 1 ? job->programs[index] : (JobProgram){job->command, job->ranks};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    words_add_all(words, job->wrapper);
    words_add_all(words, program.command);
    commands[index] = (SpawnCommand){.argv = g_strv_builder_end(words), .ranks = program.ranks};
  }
  return children_start(0, commands, count, 0);
}

void processes_run(const Job *job, int universe_size) {
  children_check_limits(job->ranks / MAX(job->hosts, 1));
  run_require_memory(job, LEAST_RANK_BYTES);
  run = run_begin(job, &driver, universe_size);
  run_split(run);
  create_channel(job);
  const char *failure = start_programs(job);
  if (failure != NULL) run_refuse("%s", failure);
  channel_pin();
  Outcome outcome = run_events(run);
  finish(&outcome);
}
