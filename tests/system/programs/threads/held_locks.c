// A helper holds a lock that the first thread's MPI call waits for, and meanwhile does what needs no MPI. A third
// thread is blocked in MPI all the while. The arguments are the level of threads, and what the helper does.
#include "work.h"

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

static atomic_int lock, has_call_begun;
static sem_t is_held;

static void take(void) {
  while (atomic_exchange(&lock, 1)) syscall(SYS_futex, &lock, FUTEX_WAIT_PRIVATE, 1, NULL, NULL, 0);
}

static void release(void) {
  lock = 0;
  syscall(SYS_futex, &lock, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void add_under_lock(void *in, void *out, int *count, MPI_Datatype *type) {
  has_call_begun = 1;
  syscall(SYS_futex, &has_call_begun, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
  take();
  *(int *)out += *(int *)in;
  release();
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void (*deed)(void);

static void hold(void *unused) {
  take();
  sem_post(&is_held);
  while (!has_call_begun) syscall(SYS_futex, &has_call_begun, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
  work(20);
  deed();
  release();
}

// Its key is older than the simulator's own. After an MPI call a thread has the simulated clocks in every mode.
static pthread_key_t key;

static void *help(void *at_end) {
  MPI_Wtime();
  at_end != NULL ? (void)pthread_setspecific(key, at_end) : hold(NULL);
  return NULL;
}

static void *receive(void *unused) {
  MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return unused;
}

static void reduce_beside(void (*helpers_deed)(void), void *at_end) {
  pthread_t helper, receiver;
  MPI_Op add;
  int sum = 1;
  deed = helpers_deed;
  has_call_begun = 0;
  MPI_Op_create(add_under_lock, 1, &add);
  pthread_create(&receiver, NULL, receive, NULL);
  usleep(100);
  pthread_create(&helper, NULL, help, at_end);
  sem_wait(&is_held);
  MPI_Reduce_local(&(int){2}, &sum, 1, MPI_INT, add);
  pthread_join(helper, NULL);
  MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
  pthread_join(receiver, NULL);
  if (sum != 3) MPI_Abort(MPI_COMM_WORLD, 1);
}

static void do_nothing(void) {}

static void watch_clock(void) {
  for (double until = milliseconds() + 0.0002; milliseconds() < until;) continue;
}

static void wait_with_deadline(void) {
  sem_t ready;
  sem_init(&ready, 0, 1);
  sem_timedwait(&ready, &(struct timespec){time(NULL) + 1});
}

static void wakes(void) { reduce_beside(do_nothing, NULL); }
static void reads_clock(void) { reduce_beside(watch_clock, NULL); }
static void has_deadline(void) { reduce_beside(wait_with_deadline, NULL); }
static void ends(void) { reduce_beside(watch_clock, &key); }

int main(int argc, char **argv) {
  pthread_key_create(&key, hold);
  sem_init(&is_held, 0, 0);
  begin(argv);
  PLAY(wakes), PLAY(reads_clock), PLAY(has_deadline), PLAY(ends);
  return MPI_Finalize();
}
