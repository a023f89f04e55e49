// Measures all that `smpi3 calibrate` needs, on a real cluster, and prints it as CSV.
//
// Run it on two or more full nodes, with ranks bound to cores and filling one node after another.
// Usage: probe [LARGEST_BYTES [SECONDS_FOR_EACH_SIZE]], or probe --host to time only the kernels on the simulating
// host.
#define _GNU_SOURCE
#include <glob.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW = 64, SAMPLES = 5, KERNEL_SAMPLES = 101, LEAST_ROUNDS = 4, MOST_ROUNDS = 1000, BUFFER_BYTES = 32 << 20 };
enum { VICTIM_NODES = 8, WINDOW_BYTES = 1 << 20, MEMORY_BYTES = 1 << 30 };

static int rank, ranks, ranks_per_node;
static double largest = 4 << 20, budget = 0.05;
static char *outgoing, *incoming;

// ---- The loops. Each returns this rank's time for one round, and is one that `smpi3 calibrate` simulates.

typedef struct {
  MPI_Comm comm;
  int rank, size, bytes;
  MPI_Win window;
} Team;

static double pingpong(const Team *team) {
  double began = MPI_Wtime();
  for (int turn = 0; turn < 16; turn++) {
    if (turn % 2 == team->rank)
      MPI_Send(outgoing, team->bytes, MPI_BYTE, 1 - team->rank, 0, team->comm);
    else
      MPI_Recv(incoming, team->bytes, MPI_BYTE, 1 - team->rank, 0, team->comm, MPI_STATUS_IGNORE);
  }
  return (MPI_Wtime() - began) / 16;
}

static double stream(const Team *team) {
  MPI_Request requests[WINDOW];
  MPI_Status statuses[WINDOW];
  int sends = team->rank < team->size / 2, peer = (team->rank + team->size / 2) % team->size;
  double began = MPI_Wtime();
  for (int index = 0; index < WINDOW; index++) {
    if (sends)
      MPI_Isend(outgoing, team->bytes, MPI_BYTE, peer, 0, team->comm, &requests[index]);
    else
      MPI_Irecv(incoming + (size_t)index * team->bytes, team->bytes, MPI_BYTE, peer, 0, team->comm, &requests[index]);
  }
  MPI_Waitall(WINDOW, requests, statuses);
  if (sends)
    MPI_Recv(incoming, 4, MPI_BYTE, peer, 1, team->comm, MPI_STATUS_IGNORE);
  else
    MPI_Send(outgoing, 4, MPI_BYTE, peer, 1, team->comm);
  return (MPI_Wtime() - began) / WINDOW;
}

static double after_barrier(const Team *team) {
  MPI_Barrier(team->comm);
  return MPI_Wtime();
}

static double barrier(const Team *team) {
  double began = MPI_Wtime();
  return after_barrier(team) - began;
}

static double bcast(const Team *team) {
  double began = after_barrier(team);
  MPI_Bcast(incoming, team->bytes, MPI_BYTE, 0, team->comm);
  return MPI_Wtime() - began;
}

static double reduce(const Team *team) {
  double began = after_barrier(team);
  MPI_Reduce(outgoing, incoming, team->bytes / 4, MPI_FLOAT, MPI_SUM, 0, team->comm);
  return MPI_Wtime() - began;
}

static double allgather(const Team *team) {
  double began = after_barrier(team);
  MPI_Allgather(outgoing, team->bytes, MPI_BYTE, incoming, team->bytes, MPI_BYTE, team->comm);
  return MPI_Wtime() - began;
}

static double allreduce(const Team *team) {
  double began = after_barrier(team);
  MPI_Allreduce(outgoing, incoming, team->bytes / 4, MPI_FLOAT, MPI_SUM, team->comm);
  return MPI_Wtime() - began;
}

static double alltoall(const Team *team) {
  double began = after_barrier(team);
  MPI_Alltoall(outgoing, team->bytes, MPI_BYTE, incoming, team->bytes, MPI_BYTE, team->comm);
  return MPI_Wtime() - began;
}

// While all ranks send to rank 0, rank 1 sends as much to rank 2, which answers. That is slow once the first message
// has filled a switch's buffer. The mean over all ranks is rank 1's time.
static double victim(const Team *team) {
  MPI_Request requests[VICTIM_NODES];
  MPI_Status statuses[VICTIM_NODES];
  int count = 0;
  for (int sender = 1; team->rank == 0 && sender < team->size; sender++)
    MPI_Irecv(incoming + (size_t)sender * team->bytes, team->bytes, MPI_BYTE, sender, 1, team->comm,
              &requests[count++]);
  double began = after_barrier(team);
  if (team->rank > 0) MPI_Isend(outgoing, team->bytes, MPI_BYTE, 0, 1, team->comm, &requests[count++]);
  if (team->rank == 1) MPI_Send(outgoing, team->bytes, MPI_BYTE, 2, 0, team->comm);
  if (team->rank == 2) MPI_Recv(incoming, team->bytes, MPI_BYTE, 1, 0, team->comm, MPI_STATUS_IGNORE);
  if (team->rank == 2) MPI_Send(outgoing, 4, MPI_BYTE, 1, 0, team->comm);
  if (team->rank == 1) MPI_Recv(incoming, 4, MPI_BYTE, 2, 0, team->comm, MPI_STATUS_IGNORE);
  double seconds = MPI_Wtime() - began;
  MPI_Waitall(count, requests, statuses);
  return team->rank == 1 ? seconds * team->size : 0;
}

// Rank 0 flushes each batch of accesses, while rank 1 waits in the library. The mean over both is rank 0's time.
static double one_sided(const Team *team, int batch, void (*access)(const Team *team, int index)) {
  int batches = batch > 1 ? 1 : 8;
  double began = after_barrier(team);
  for (int done = 0; team->rank == 0 && done < batches; done++) {
    for (int index = 0; index < batch; index++) access(team, index);
    MPI_Win_flush(1, team->window);
  }
  return team->rank == 0 ? 2 * (MPI_Wtime() - began) / batches / batch : 0;
}

static void put(const Team *team, int index) {
  MPI_Put(outgoing, team->bytes, MPI_BYTE, 1, (MPI_Aint)index * team->bytes, team->bytes, MPI_BYTE, team->window);
}

static void fetch_and_add(const Team *team, int index) {
  MPI_Fetch_and_op(outgoing, incoming + (size_t)index * 8, MPI_INT64_T, 1, 0, MPI_SUM, team->window);
}

static double put_latency(const Team *team) { return one_sided(team, 1, put); }
static double put_rate(const Team *team) { return one_sided(team, WINDOW, put); }
static double atomic_latency(const Team *team) { return one_sided(team, 1, fetch_and_add); }
static double atomic_rate(const Team *team) { return one_sided(team, WINDOW, fetch_and_add); }

// ---- Timing

typedef struct {
  const char *name;
  double (*round)(const Team *team);
  int factor;      // between sizes
  int least, most; // of those; no `most` means as large as the buffers allow
  int has_window;
} Benchmark;

static const Benchmark PINGPONG = {"pingpong", pingpong, 2, 4, 0, 0}, STREAM = {"stream", stream, 8, 4, 0, 0},
                       ALLREDUCE = {"allreduce", allreduce, 8, 4, 0, 0}, ALLTOALL = {"alltoall", alltoall, 8, 4, 0, 0},
                       VICTIM = {"victim", victim, 2, 128 << 10, BUFFER_BYTES / VICTIM_NODES, 0};
static const Benchmark BARRIER = {"barrier", barrier, 2, 1, 1, 0}, BCAST = {"bcast", bcast, 8, 4, 0, 0},
                       REDUCE = {"reduce", reduce, 8, 4, 0, 0}, ALLGATHER = {"allgather", allgather, 8, 4, 0, 0};
static const Benchmark *const COLLECTIVES[] = {&BARRIER, &BCAST, &REDUCE, &ALLREDUCE, &ALLGATHER, &ALLTOALL, NULL};
static const Benchmark ONE_SIDED[] = {{"put_latency", put_latency, 8, 8, WINDOW_BYTES, 1},
                                      {"put_bw", put_rate, 8, 8, WINDOW_BYTES / WINDOW, 1},
                                      {"fop_latency", atomic_latency, 2, 8, 8, 1},
                                      {"fop_bw", atomic_rate, 2, 8, 8, 1}};

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *samples, int count) {
  qsort(samples, count, sizeof *samples, ascending);
  return samples[count / 2];
}

// On rank 0, the mean over the ranks and the rounds. Each round sets the order in which ranks begin the next, so the
// first few are not counted.
static double mean_time(const Benchmark *benchmark, const Team *team, int rounds) {
  double own = 0, all = 0;
  MPI_Barrier(team->comm);
  for (int round = 0; round < LEAST_ROUNDS; round++) benchmark->round(team);
  for (int round = 0; round < rounds; round++) own += benchmark->round(team);
  MPI_Reduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, 0, team->comm);
  return all / rounds / team->size;
}

static double typical_time(const Benchmark *benchmark, const Team *team) {
  double began = MPI_Wtime(), samples[SAMPLES];
  mean_time(benchmark, team, 1);
  double affordable = (LEAST_ROUNDS + 1) * budget / SAMPLES / (MPI_Wtime() - began + 1e-9);
  int rounds = affordable < LEAST_ROUNDS ? LEAST_ROUNDS : affordable > MOST_ROUNDS ? MOST_ROUNDS : (int)affordable;
  MPI_Bcast(&rounds, 1, MPI_INT, 0, team->comm);
  int count = budget > 0 ? SAMPLES : 1;
  for (int sample = 0; sample < count; sample++) samples[sample] = mean_time(benchmark, team, rounds);
  return median(samples, count);
}

// All ranks call it. Those that take part lie evenly on `nodes` nodes, and rank 0 is always one of them.
static void measure(const Benchmark *benchmark, int takes_part, int nodes, const char *between) {
  Team team = {0};
  MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 0 : MPI_UNDEFINED, rank, &team.comm);
  if (!takes_part) return;
  MPI_Comm_rank(team.comm, &team.rank);
  MPI_Comm_size(team.comm, &team.size);
  int blocks = benchmark == &STREAM ? WINDOW : benchmark == &ALLTOALL || benchmark == &ALLGATHER ? team.size : 1;
  int most = benchmark->most > 0 ? benchmark->most : BUFFER_BYTES / blocks;
  if (benchmark->has_window) {
    void *base = NULL;
    MPI_Win_allocate(WINDOW_BYTES, 1, MPI_INFO_NULL, team.comm, &base, &team.window);
    MPI_Win_lock_all(0, team.window);
  }
  for (team.bytes = benchmark->least; team.bytes <= largest && team.bytes <= most; team.bytes *= benchmark->factor) {
    double seconds = typical_time(benchmark, &team);
    if (rank == 0)
      printf("%s,%d,%d,%s,%d,%.5g,us,1\n", benchmark->name, nodes, team.size / nodes, between,
             benchmark == &BARRIER ? 0 : team.bytes, seconds * 1e6);
  }
  if (benchmark->has_window) {
    MPI_Win_unlock_all(team.window);
    MPI_Win_free(&team.window);
  }
  MPI_Comm_free(&team.comm);
}

// ---- Where the ranks are

typedef struct {
  int socket, numa, cache;
} Seat;

// The first number in a file under this core's directory, or -1.
static int read_number(int core, const char *name) {
  char path[200], text[32] = "-1";
  snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/%s", core, name);
  FILE *file = fopen(path, "r");
  if (file == NULL) return -1;
  int number = fgets(text, sizeof text, file) != NULL ? (int)strtol(text, NULL, 10) : -1;
  fclose(file);
  return number;
}

static Seat own_seat(void) {
  int core = sched_getcpu();
  Seat seat = {read_number(core, "topology/physical_package_id"), -1,
               read_number(core, "cache/index3/shared_cpu_list")};
  if (seat.cache < 0) seat.cache = read_number(core, "cache/index2/shared_cpu_list");
  char pattern[100];
  glob_t found;
  snprintf(pattern, sizeof pattern, "/sys/devices/system/cpu/cpu%d/node[0-9]*", core);
  if (glob(pattern, 0, NULL, &found) != 0) return seat;
  seat.numa = (int)strtol(strrchr(found.gl_pathv[0], '/') + strlen("/node"), NULL, 10);
  globfree(&found);
  return seat;
}

// Pairs rank 0 with the first rank of its node at each distance.
static void measure_within_node(void) {
  static const char *const levels[] = {"cache", "numa", "socket", "node"};
  Seat own = own_seat(), first = own;
  MPI_Bcast(&first, 3, MPI_INT, 0, MPI_COMM_WORLD);
  int own_level = own.cache == first.cache ? 0 : own.socket != first.socket ? 3 : own.numa == first.numa ? 1 : 2;
  for (int level = 0; level < 4; level++) {
    int candidate = rank > 0 && rank < ranks_per_node && own_level == level ? rank : ranks, partner = 0;
    MPI_Allreduce(&candidate, &partner, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (partner == ranks) continue;
    measure(&PINGPONG, rank == 0 || rank == partner, 1, levels[level]);
    measure(&STREAM, rank == 0 || rank == partner, 1, levels[level]);
  }
}

static void measure_between_nodes(int nodes) {
  int node = rank / ranks_per_node, seat = rank % ranks_per_node;
  measure(&PINGPONG, node < 2 && seat == 0, 2, "");
  for (int pairs = 1; pairs < 4 * ranks_per_node; pairs *= 4) measure(&STREAM, node < 2 && seat < pairs, 2, "");
  for (size_t index = 0; index < sizeof ONE_SIDED / sizeof *ONE_SIDED; index++)
    measure(&ONE_SIDED[index], node < 2 && seat == 0, 2, "");
  int crowd = nodes < VICTIM_NODES ? nodes : VICTIM_NODES;
  if (crowd >= 4) measure(&VICTIM, node < crowd && seat == 0, crowd, "");
}

// On 1, 2, 4 and so on of the nodes, and on all. Full nodes show whether an algorithm is node-aware, and one rank on
// each shows the network alone.
static void measure_collectives(int nodes) {
  for (int power = ranks_per_node > 1 ? 1 : 2; power < 2 * nodes; power *= 2) {
    int count = power < nodes ? power : nodes, is_among = rank < count * ranks_per_node;
    for (int index = 0; COLLECTIVES[index] != NULL; index++) measure(COLLECTIVES[index], is_among, count, "");
    if (count == 1 || ranks_per_node == 1) continue;
    measure(&ALLREDUCE, is_among && rank % ranks_per_node == 0, count, "");
    measure(&ALLTOALL, is_among && rank % ranks_per_node == 0, count, "");
  }
}

static int count_ranks_per_node(void) {
  MPI_Comm node;
  int count = 0, seat = 0, on_first = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &count);
  MPI_Comm_rank(node, &seat);
  int bounds[2] = {rank - seat, -(rank - seat)};
  MPI_Allreduce(MPI_IN_PLACE, bounds, 2, MPI_INT, MPI_MAX, node);
  MPI_Comm_free(&node);
  on_first = count;
  MPI_Bcast(&on_first, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (count == on_first && bounds[0] == -bounds[1]) return count;
  fputs("probe: every node needs the same number of ranks, and consecutive ones (Slurm: --distribution=block)\n",
        stderr);
  MPI_Abort(MPI_COMM_WORLD, 2);
  return 1;
}

// ---- Kernels for node.speed: one that the core bounds, and one that its memory does

static void relax(double *line, size_t cells, int sweeps) {
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (size_t cell = 0; cell < cells / 2 - 2; cell++)
      line[cells / 2 + cell] = 0.5 * line[cells / 2 + cell] + 0.25 * (line[cell] + line[cell + 2]) + 1;
}

// A core's speed wanders, so by default a kernel is sampled for some tenths of a second.
static void time_kernel(const char *prefix, const char *name, size_t cells, int sweeps) {
  double samples[KERNEL_SAMPLES];
  int count = budget > 0 ? KERNEL_SAMPLES : SAMPLES;
  for (int sample = 0; sample < count; sample++) {
    MPI_Barrier(MPI_COMM_WORLD);
    double began = MPI_Wtime();
    relax((double *)(void *)incoming, cells, sweeps);
    samples[sample] = MPI_Wtime() - began;
  }
  // A simulation without measured compute gives the time of a call.
  double seconds = median(samples, count);
  if (rank == 0 && seconds > 1e-5) printf("%s/%s,1,1,,0,%.5g,us,1\n", prefix, name, seconds * 1e6);
}

// ---- The memory's bandwidth against the cores that draw on it

// Each cell is read and written back, whatever the compiler makes of the stores.
static double sweep_seconds(double *cells, size_t count, MPI_Comm comm) {
  MPI_Barrier(comm);
  double began = MPI_Wtime();
  for (size_t cell = 0; cell < count; cell += 4)
    cells[cell] += 1, cells[cell + 1] += 1, cells[cell + 2] += 1, cells[cell + 3] += 1;
  MPI_Barrier(comm);
  return MPI_Wtime() - began;
}

// So many of the first node's ranks take part, evenly spaced. Together they have far more data than its caches hold.
static void measure_memory(int cores) {
  MPI_Comm comm;
  int takes_part = rank < ranks_per_node && rank * cores % ranks_per_node < cores;
  MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 0 : MPI_UNDEFINED, rank, &comm);
  if (!takes_part) return;
  size_t bytes = MEMORY_BYTES / cores > BUFFER_BYTES ? (size_t)(MEMORY_BYTES / cores / 4096) * 4096 : BUFFER_BYTES;
  double *cells = malloc(bytes), samples[SAMPLES];
  if (cells == NULL) {
    fputs("probe: a node needs 1 GiB of free memory\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 2);
    return;
  }
  memset(cells, 0x3C, bytes);
  for (int sample = 0; sample < SAMPLES; sample++) samples[sample] = sweep_seconds(cells, bytes / sizeof *cells, comm);
  double seconds = median(samples, SAMPLES);
  if (rank == 0 && seconds > 1e-4 && cells[0] > 0)
    printf("memory,1,%d,,%zu,%.5g,us,1\n", cores, 2 * bytes, seconds * 1e6);
  free(cells);
  MPI_Comm_free(&comm);
}

// Or -1, for a text such as "4M".
static double number_in(const char *text) {
  char *end = NULL;
  double number = strtod(text, &end);
  return end > text && *end == '\0' && number >= 0 ? number : -1;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int on_host = argc > 1 && strcmp(argv[1], "--host") == 0;
  if (argc > 1 && !on_host) largest = number_in(argv[1]);
  if (argc > 2) budget = number_in(argv[2]);
  outgoing = malloc(BUFFER_BYTES), incoming = malloc(BUFFER_BYTES);
  if (outgoing == NULL || incoming == NULL || largest < 4 || budget < 0 || (ranks < 2 && !on_host)) {
    if (rank == 0) fputs("usage: probe [LARGEST_BYTES [SECONDS]] on 2 ranks or more, or probe --host\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 2);
    return 2;
  }
  // Pages that were never written are all one page of zeroes, which is too quick to copy.
  memset(outgoing, 0x3C, BUFFER_BYTES), memset(incoming, 0x3C, BUFFER_BYTES);
  ranks_per_node = count_ranks_per_node();
  if (rank == 0) puts("benchmark,nodes,ranks_per_node,between,bytes,value,unit,format");
  time_kernel(on_host ? "host-compute" : "compute", "core", 2048, 2048);
  time_kernel(on_host ? "host-compute" : "compute", "memory", BUFFER_BYTES / sizeof(double), 1);
  for (int cores = 1; !on_host && budget > 0 && cores < 2 * ranks_per_node; cores *= 2)
    measure_memory(cores < ranks_per_node ? cores : ranks_per_node);
  if (!on_host && ranks_per_node > 1) measure_within_node();
  if (!on_host && ranks > ranks_per_node) measure_between_nodes(ranks / ranks_per_node);
  if (!on_host) measure_collectives(ranks / ranks_per_node);
  free(outgoing), free(incoming);
  MPI_Finalize();
  return 0;
}
