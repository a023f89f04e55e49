// phases SHAPE STEPS: 7 ms of set-up, steps of about 1 ms, and 3 ms at the end, all as stated work.
// It prints each step, and then the time.
#include <mpi.h>
#include <smpi3/hints.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, size;
static double in[64], out[64];

#define SHIFT(distance)                                                                                                \
  MPI_Sendrecv(out, 64, MPI_DOUBLE, (rank + size + (distance)) % size, 0, in, 64, MPI_DOUBLE,                          \
               (rank + size - (distance)) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
#define REDUCE() MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD)

// All neighbours are served from one site.
static void exchange(void) {
  for (int distance = -1; distance <= 1; distance += 2) SHIFT(distance);
}

static void plain(int step) {
  (void)step;
  smpi3_compute(1e-3);
  exchange();
  REDUCE();
}

// Three stages, each of which computes after its messages.
static void stages(int step) {
  (void)step;
  REDUCE();
  for (int stage = 0; stage < 3; stage++) {
    exchange();
    smpi3_compute(1e-3 / 3);
  }
}

static void particles(int step) {
  smpi3_compute(1e-3);
  if (step % 20 == 0) {
    SHIFT(2);
    smpi3_compute(4e-3);
  }
  exchange();
  if (step % 100 == 0) {
    smpi3_compute(20e-3);
    MPI_Gather(out, 1, MPI_DOUBLE, in, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  }
}

// Its solver takes 23 to 37 turns, and 30 in the mean.
static void implicit(int step) {
  smpi3_compute(0.4e-3);
  SHIFT(2);
  REDUCE();
  for (int turn = 0; turn < 23 + step * 7 % 15; turn++) {
    smpi3_compute(20e-6);
    exchange();
    REDUCE();
  }
}

static void pass_on(int count) {
  MPI_Sendrecv(out, count, MPI_DOUBLE, (rank + 1) % size, 0, in, count, MPI_DOUBLE, (rank + size - 1) % size, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Only the sizes tell these turns apart.
static void fields(int step) {
  (void)step;
  smpi3_compute(0.7e-3);
  pass_on(48);
  smpi3_compute(0.3e-3);
  pass_on(16);
}

// A multigrid's V-cycle, of 20 exchanges.
static void levels(int step) {
  (void)step;
  for (int turn = 0; turn < 20; turn++) {
    int count = 2 << abs(turn / 2 - 5);
    smpi3_compute(1e-3 * count / 372);
    pass_on(count);
  }
}

static void checked_levels(int step) {
  levels(step);
  REDUCE();
}

// The sizes of these steps have a cycle too, or change at random.
static void swelling(int step) {
  smpi3_compute(1e-3);
  pass_on(step % 20 == 0 ? 64 : 16);
}

static void drifting(int step) {
  (void)step;
  static unsigned chance = 1;
  smpi3_compute(1e-3);
  pass_on(60 + (int)((chance = chance * 1103515245 + 12345) >> 16) % 3);
}

// Without marks, each of these would be ten steps.
static void ten_turns(void) {
  for (int turn = 0; turn < 10; turn++) {
    smpi3_compute(0.1e-3);
    exchange();
  }
}

static void marked(int step) {
  (void)step;
  MPI_Pcontrol(3);
  ten_turns();
}

static void toggled(int step) {
  (void)step;
  MPI_Pcontrol(1);
  ten_turns();
  MPI_Pcontrol(0);
}

int main(int count, char **words) {
  static const struct {
    const char *name;
    void (*step)(int step);
  } shapes[] = {{"plain", plain},         {"stages", stages},
                {"particles", particles}, {"implicit", implicit},
                {"marked", marked},       {"toggled", toggled},
                {"region", plain},        {"fields", fields},
                {"levels", levels},       {"checked_levels", checked_levels},
                {"swelling", swelling},   {"drifting", drifting}};
  int shape = 0, steps = atoi(words[2]);
  while (strcmp(shapes[shape].name, words[1]) != 0) shape++;
  int has_marks = shape >= 4 && shape <= 6;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (has_marks) MPI_Pcontrol(0);
  for (int line = 1; line <= 40; line++) {
    MPI_Bcast(in, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (line == 11 || line == 13 || line == 26 || line == 38) MPI_Scan(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  for (int turn = 0; has_marks && turn < 50; turn++) exchange();
  exchange();
  MPI_Barrier(MPI_COMM_WORLD);
  smpi3_compute(7e-3);
  for (int turn = 0; !strcmp(words[1], "levels") && turn < 20; turn++) REDUCE();
  MPI_Barrier(MPI_COMM_WORLD);
  if (!strcmp(words[1], "region")) MPI_Pcontrol(1);
  for (int step = 1; step <= steps; step++) {
    shapes[shape].step(step);
    if (rank == 0) printf("step %d\n", step);
  }
  if (rank == 0) printf("%.9f\n", MPI_Wtime());
  if (has_marks) MPI_Pcontrol(0);
  MPI_Barrier(MPI_COMM_WORLD);
  smpi3_compute(1e-3);
  MPI_Barrier(MPI_COMM_WORLD);
  REDUCE();
  smpi3_compute(2e-3);
  return MPI_Finalize();
}
