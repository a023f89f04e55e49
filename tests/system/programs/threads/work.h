// Work whose length does not depend on the host's speed, and scenes that print how long they took, in milliseconds.
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// The system call gives the host's clock, where the C library's function gives the simulated one.
static double processor_milliseconds(void) {
  struct timespec time;
  syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static int rank, scenes_begun;

// A reading may take a slow host over a microsecond. Half of the first and of the last lie outside what they measure,
// and the end falls half a reading before the last, so the loop stops that much sooner. An interrupt may still take it
// past the end, and the thread's next work in the scene is then that much shorter.
static void work(double milliseconds) {
  static __thread double excess;
  static __thread int scene;
  if (scene != scenes_begun) excess = 0;
  scene = scenes_begun;
  double now = processor_milliseconds(), until = now + milliseconds - excess, reading = 0.01;
  do {
    double before = now;
    now = processor_milliseconds();
    if (now - before < reading) reading = now - before;
  } while (now + 1.5 * reading < until);
  excess = now + reading - until;
}

static void play(const char *name, void (*scene)(void), char **wanted) {
  for (; *wanted != NULL; wanted++) {
    if (strcmp(*wanted, name) != 0) continue;
    MPI_Barrier(MPI_COMM_WORLD);
    scenes_begun++;
    double began = MPI_Wtime();
    scene();
    if (rank == 0) printf("%s %f\n", name, (MPI_Wtime() - began) * 1e3);
  }
}

// The arguments are the level of threads, and the scenes.
#define PLAY(scene) play(#scene, scene, argv + 2)

static void begin(char **argv) {
  int provided;
  MPI_Init_thread(NULL, NULL, strcmp(argv[1], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}
