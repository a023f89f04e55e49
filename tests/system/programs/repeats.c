// Scenes for --repeat. A run learns its number from the file "runs", to which it appends. Its noise is host time that
// it burns in one place, which is another in each run.
#include <mpi.h>
#include <signal.h>
#include <smpi3/hints.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static const double work = 0.004, noise = 0.08;
static int rank, ranks, run;

// The simulator replaces the C library's clocks.
static double host_seconds(void) {
  struct timespec now;
  syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void burn(double seconds) {
  for (double end = host_seconds() + seconds; host_seconds() < end;) continue;
}

static void count_run(void) {
  if (rank == 0) {
    FILE *file = fopen("runs", "a");
    fputc('.', file);
    run = (int)ftell(file);
    fclose(file);
  }
  MPI_Bcast(&run, 1, MPI_INT, 0, WORLD);
}

// Four steps, in each of which one rank has three times the work.
static void straggler(int has_polls) {
  double began = MPI_Wtime();
  for (int step = 0; step < 4; step++) {
    MPI_Request request;
    MPI_Ibarrier(WORLD, &request);
    for (int turn = 0, flag; has_polls && turn < 7 * run; turn++) {
      MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &flag, MPI_STATUS_IGNORE);
      MPI_Wtime();
    }
    for (int done = 0; has_polls && !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (!has_polls || run == 2) MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (has_polls) MPI_Comm_rank(WORLD, &rank);
    burn((step % ranks == rank ? 3 : 1) * work + (rank == 1 && step == run % 4 ? noise : 0));
    MPI_Barrier(WORLD);
  }
  if (rank == 0) printf("took %.6f\n", MPI_Wtime() - began);
}

// One turn of ten is run.
static void sampled(void) {
  for (int turn = 0; turn < 10; turn++) {
    SMPI3_SAMPLE(1) { burn(work + (run == 1 ? noise : 0)); }
  }
}

// Rank 0 works on two messages, for 1 and 8 units. Which comes first depends on the run.
static void order(int has_wildcard) {
  MPI_Request requests[2];
  MPI_Status status;
  for (int i = 0; rank == 0 && !has_wildcard && i < 2; i++) MPI_Irecv(NULL, 0, MPI_INT, i + 1, 0, WORLD, &requests[i]);
  for (int i = 0, which; rank == 0 && i < 2; i++) {
    if (has_wildcard)
      MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status);
    else
      MPI_Waitany(2, requests, &which, &status);
    burn(status.MPI_SOURCE == 1 ? work : 8 * work);
    MPI_Wtime();
  }
  if (rank != 0) {
    usleep((rank + run) % 2 * 5000);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
  }
  MPI_Barrier(WORLD);
  burn(work + (rank == 0 && run == 3 ? noise : 0));
}

// Two tasks, of 1 and 8 units, which go to the rank that asks first. Every run makes the same calls.
static void steal(void) {
  int *counter, one = 1, task;
  MPI_Win window;
  MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, WORLD, &counter, &window);
  *counter = 0;
  MPI_Barrier(WORLD);
  if (rank != 0) {
    usleep((rank + run) % 2 * 5000);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Fetch_and_op(&one, &task, MPI_INT, 0, 0, MPI_SUM, window);
    MPI_Win_unlock(0, window);
    burn(task == 0 ? work : 8 * work);
  }
  MPI_Win_free(&window);
}

// From run `first` on there is one more barrier. Each run is longer than the one before.
static void differ(int first) {
  if (run >= first) MPI_Barrier(WORLD);
  MPI_Bcast(&run, 1, MPI_INT, 0, WORLD);
  sleep((unsigned)run);
}

static void send_to_another(void) {
  int target = 1 + run % 2;
  if (rank == 0) MPI_Send(NULL, 0, MPI_INT, target, 0, WORLD);
  if (rank == target) MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

// Each run reads further than the one before, or all that there is, and notes what it read.
static void read_input(long bytes) {
  if (rank != 0) return;
  long count = 0, sum = 0;
  for (int byte; count < bytes * run && (byte = getchar()) != EOF; count++) sum += byte;
  FILE *file = fopen("read", "a");
  fprintf(file, "%ld %ld\n", count, sum);
  fclose(file);
}

static void fail(const char *how) {
  MPI_Request request;
  if (strcmp(how, "deadlock") == 0) MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
  if (strcmp(how, "abort") == 0) MPI_Abort(WORLD, 7);
  if (strcmp(how, "kill") == 0) kill(getpid(), SIGKILL);
  if (strcmp(how, "leak") == 0) MPI_Irecv(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
  if (strcmp(how, "endless") == 0) fclose(fopen("started", "w"));
  while (strcmp(how, "endless") == 0) MPI_Barrier(WORLD);
}

// A program that can spawn runs as processes.
static void spawn(char *program) {
  MPI_Comm children = MPI_COMM_NULL;
#ifdef SPAWNS
  MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &children, MPI_ERRCODES_IGNORE);
#endif
  MPI_Bcast(&run, 1, MPI_INT, rank == 0 ? MPI_ROOT : MPI_PROC_NULL, children);
}

static int be_spawned(MPI_Comm parent) {
  MPI_Bcast(&run, 1, MPI_INT, 0, parent);
  burn(work + (run == 3 ? noise : 0));
  return MPI_Finalize();
}

int main(int argc, char **argv) {
  MPI_Comm parent;
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&parent);
  if (parent != MPI_COMM_NULL) return be_spawned(parent);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  count_run();
  if (rank == 0) printf("run %d\n", run);
  const char *scene = argv[1];
  int number = argc > 2 ? atoi(argv[2]) : 0;
  if (strcmp(scene, "straggler") == 0) straggler(number);
  if (strcmp(scene, "sampled") == 0) sampled();
  if (strcmp(scene, "order") == 0) order(number);
  if (strcmp(scene, "steal") == 0) steal();
  if (strcmp(scene, "differ") == 0) differ(number);
  if (strcmp(scene, "peer") == 0) send_to_another();
  if (strcmp(scene, "read") == 0) read_input(number);
  if (strcmp(scene, "fail") == 0 && run == number) fail(argv[3]);
  if (strcmp(scene, "spawn") == 0) spawn(argv[0]);
  if (strcmp(scene, "date") == 0 && rank == 0) fprintf(fopen("dates", "a"), "%ld\n", (long)time(NULL));
  if (strcmp(scene, "date") == 0) syscall(SYS_nanosleep, &(struct timespec){run == 1, 500000000L * (run == 1)}, NULL);
  MPI_Finalize();
  return strcmp(scene, "exit") == 0 && run == number ? 5 : 0;
}
