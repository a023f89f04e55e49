// Each child leads a process group: a terminal's interrupt does not pass for its failure, and one kill ends all of it.
#include "base/process_pool.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_NANOSECONDS = 100000000 };

typedef struct {
  void *task, *result, *shared;
  size_t result_size;
  int errors; // a file in memory
  pid_t process;
  gint64 began;
  bool overdue;
} Child;

static volatile sig_atomic_t first_signal;

static void note_signal(int number) {
  if (first_signal == 0) first_signal = number;
}

static void handle_interrupts(void (*handler)(int number)) {
  struct sigaction action = {.sa_handler = handler}, hangup;
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  sigaction(SIGHUP, NULL, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, NULL); // unless under nohup
}

void interrupt_catch(void) { handle_interrupts(note_signal); }
int interrupt_signal(void) { return first_signal; }
int interrupt_status(int otherwise) { return first_signal != 0 ? 128 + first_signal : otherwise; }

int interrupt_conclude(int otherwise) {
  if (first_signal == 0) return otherwise;
  fflush(NULL);
  handle_interrupts(SIG_DFL);
  raise(first_signal);
  return interrupt_status(otherwise);
}

static void report_end(const ProcessPool *pool, const Child *child, int status) {
  size_t length = (size_t)lseek(child->errors, 0, SEEK_END);
  g_autofree char *errors = g_malloc0(length + 1);
  ChildEnd end = {.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                  .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                  .overdue = child->overdue,
                  .errors = pread(child->errors, errors, length, 0) > 0 ? errors : ""};
  // A batch system that ends a job signals all its processes, and ours may hear of it first.
  if ((end.signal == SIGTERM || end.exit_status == 128 + SIGTERM) && g_getenv("SLURM_JOB_ID") != NULL)
    note_signal(SIGTERM);
  if (status == 0 && child->result != NULL) memcpy(child->result, child->shared, child->result_size);
  if (status == 0 || first_signal == 0) pool->ended(pool->context, child->task, &end);
}

// Returns whether the child has ended.
static bool look_after(const ProcessPool *pool, Child *child) {
  int status = 0;
  if (waitpid(child->process, &status, WNOHANG) != 0) {
    report_end(pool, child, status);
    if (child->result != NULL) munmap(child->shared, child->result_size);
    close(child->errors);
    return true;
  }
  child->overdue = pool->wall_limit > 0 && g_get_monotonic_time() - child->began > pool->wall_limit / MICROSECOND;
  if (child->overdue || first_signal != 0) kill(-child->process, SIGKILL);
  return false;
}

// SIGCHLD is blocked meanwhile, so that one which comes just before the wait is not lost.
static void wait_until_fewer(ProcessPool *pool, guint limit) {
  sigset_t deaths, before;
  sigemptyset(&deaths);
  sigaddset(&deaths, SIGCHLD);
  sigprocmask(SIG_BLOCK, &deaths, &before);
  for (;;) {
    for (guint left = pool->children.length; left > 0; left--) {
      g_autofree Child *child = g_queue_pop_head(&pool->children);
      if (!look_after(pool, child)) g_queue_push_tail(&pool->children, g_steal_pointer(&child));
    }
    if (pool->children.length < limit) break;
    if (pool->waiting != NULL) pool->waiting(pool->context);
    sigtimedwait(&deaths, NULL, &(struct timespec){.tv_nsec = TICK_NANOSECONDS});
  }
  sigprocmask(SIG_SETMASK, &before, NULL);
}

int usable_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : (int)g_get_num_processors();
}

static bool fork_child(const ProcessPool *pool, Child *child) {
  child->errors = memfd_create("errors", MFD_CLOEXEC);
  if (child->result != NULL)
    child->shared = mmap(NULL, child->result_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  fflush(NULL);
  if (child->errors < 0 || child->shared == MAP_FAILED || (child->process = fork()) < 0) return false;
  setpgid(child->process, 0); // in both, since either may run first
  if (child->process > 0) return true;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  handle_interrupts(SIG_DFL);
  dup2(child->errors, STDERR_FILENO);
  if (child->result != NULL) memcpy(child->shared, child->result, child->result_size);
  pool->work(pool->context, child->task, child->shared);
  _exit(EXIT_FAILURE);
}

void process_pool_start(ProcessPool *pool, void *task, void *result, size_t result_size) {
  interrupt_catch();
  (void)signal(SIGCHLD, SIG_DFL); // if our caller ignored it, no status would reach us
  wait_until_fewer(pool, (guint)(pool->size > 0 ? pool->size : usable_cores()));
  if (first_signal != 0) return;
  Child child = {.task = task, .result = result, .result_size = result_size, .began = g_get_monotonic_time()};
  if (fork_child(pool, &child)) {
    g_queue_push_tail(&pool->children, g_memdup2(&child, sizeof child));
    return;
  }
  g_autofree char *errors = g_strdup_printf("smpi3: cannot start a simulation: %s\n", g_strerror(errno));
  close(child.errors);
  pool->ended(pool->context, task, &(ChildEnd){.exit_status = EXIT_FAILURE, .errors = errors});
}

void process_pool_finish(ProcessPool *pool) { wait_until_fewer(pool, 1); }
