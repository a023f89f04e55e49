// Uneven work under each of OpenMP's constructs, for four threads. The tests hold the arithmetic.
#include "work.h"

#include <omp.h>

static void triangle(void) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < 16; i++) work(0.25 * i);
}

static void dynamic(void) {
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < 25; i++) work(i < 24 ? 0.5 : 4);
}

static void small_chunks(void) {
#pragma omp parallel for schedule(dynamic)
  for (unsigned long long i = 0; i < 500ULL + (unsigned)rank; i++) work(0.04);
}

static void empty_chunks(void) {
#pragma omp parallel for schedule(dynamic)
  for (unsigned long long i = 0; i < 2000ULL + (unsigned)rank; i++) __asm__ volatile("");
}

static void guided(void) {
#pragma omp parallel for schedule(guided)
  for (int i = 0; i < 64; i++) work(i < 8 ? 1 : 0.1);
}

static void barriers(void) {
#pragma omp parallel
  for (int turn = 0; turn < 4; turn++) {
    work(omp_get_thread_num() == turn ? 2 : 0.5);
#pragma omp barrier
  }
}

static void nowait(void) {
#pragma omp parallel
  {
#pragma omp single nowait
    work(6);
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < 36; i++) work(0.5);
  }
}

static void sections(void) {
#pragma omp parallel sections
  {
#pragma omp section
    work(2);
#pragma omp section
    work(6);
#pragma omp section
    work(3);
  }
}

static void critical(void) {
#pragma omp parallel
  {
    work(2);
#pragma omp critical
    work(1.5);
  }
}

static void short_critical(void) {
#pragma omp parallel for
  for (int i = 0; i < 200; i++) {
    work(0.1);
#pragma omp critical(name)
    work(0.002);
  }
}

static void lock(void) {
  omp_lock_t shared;
  omp_init_lock(&shared);
#pragma omp parallel for
  for (int i = 0; i < 100; i++) {
    omp_set_lock(&shared);
    work(0.06);
    omp_unset_lock(&shared);
  }
}

static void ordered(void) {
#pragma omp parallel for ordered schedule(static, 1)
  for (int i = 0; i < 12; i++) {
    work(1);
#pragma omp ordered
    work(0.5);
  }
}

static void tasks(void) {
#pragma omp parallel
#pragma omp single
  for (int i = 0; i < 24; i++) {
#pragma omp task
    work(1);
  }
}

static void branch(int depth) {
  if (depth == 0) work(0.25);
  for (int child = 0; child < 2 && depth > 0; child++) {
#pragma omp task
    branch(depth - 1);
  }
}

static void tree(void) {
#pragma omp parallel
#pragma omp single
  {
#pragma omp taskgroup
    branch(6);
    work(2);
  }
}

static void chains(void) {
  static int ends[2];
#pragma omp parallel
#pragma omp single
  {
    for (int i = 0; i < 12; i++) {
#pragma omp task depend(inout : ends[i % 2])
      work(1);
    }
#pragma omp taskwait
    work(1 + ends[0]);
  }
}

static void taskloop(void) {
#pragma omp parallel
#pragma omp single
#pragma omp taskloop grainsize(2)
  for (int i = 0; i < 48; i++) work(0.5);
}

static void nested(void) {
  omp_set_max_active_levels(2);
#pragma omp parallel for num_threads(2)
  for (int outer = 1; outer <= 2; outer++) {
#pragma omp parallel num_threads(2)
    work(3 * outer);
  }
}

static void crowd(void) {
#pragma omp parallel num_threads(16)
  work(omp_get_thread_num() == 0 ? 4 : 1);
}

static void all_cores(void) {
#pragma omp parallel for num_threads(omp_get_num_procs())
  for (int i = 0; i < 12; i++) work(1);
}

// Each thread reads the clock around its own work, and sleeps for as long again.
static void clocks(void) {
#pragma omp parallel
  {
    double began = omp_get_wtime();
    work(omp_get_thread_num() + 1);
    double middle = MPI_Wtime();
    usleep((useconds_t)((omp_get_wtime() - began) * 1e6));
    for (double until = omp_get_wtime() + MPI_Wtime() - middle; omp_get_wtime() < until;) continue;
  }
}

// Rank 1 sends after 6 ms. Until then rank 0's other three threads have its loop to themselves.
static void overlap(void) {
  if (rank == 1) {
    usleep(6000);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    return;
  }
#pragma omp parallel
  {
#pragma omp master
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 168; i++) work(0.25);
  }
}

int main(int argc, char **argv) {
  begin(argv);
#pragma omp parallel
  work(0.001 * argc);
  PLAY(triangle), PLAY(dynamic), PLAY(small_chunks), PLAY(guided), PLAY(barriers), PLAY(nowait), PLAY(sections);
  PLAY(critical), PLAY(short_critical), PLAY(lock), PLAY(ordered), PLAY(tasks), PLAY(tree), PLAY(chains);
  PLAY(taskloop), PLAY(nested), PLAY(crowd), PLAY(clocks), PLAY(overlap), PLAY(all_cores), PLAY(empty_chunks);
  return MPI_Finalize();
}
