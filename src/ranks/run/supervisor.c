// It takes the user's signals and passes them on. If it is killed, the kernel kills its workers.
#include "ranks/run/split.h"

#include "ranks/common/original.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
  pid_t *processes; // 0 for one that has ended
  int count;
  volatile sig_atomic_t interruption;
} workers;

void supervisor_await(pid_t supervisor) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) _exit(EXIT_FAILURE);
}

// A shell says nothing of these.
static bool is_users_doing(int signal) {
  return signal == SIGPIPE || signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

int supervisor_judge(const char *name, Capture capture, int wait_status) {
  capture_print_rest(capture);
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  int signal = WTERMSIG(wait_status);
  char reason[200];
  run_describe_signal(signal, reason, sizeof reason);
  if (!is_users_doing(signal))
    dprintf(STDERR_FILENO, "smpi3: %s %s%s, so the run has no result\n", name, reason,
            signal == SIGKILL ? ", perhaps for lack of memory" : "");
  return STATUS_OF_SIGNAL(signal);
}

static void signal_all(int signal) {
  for (int worker = 0; worker < workers.count; worker++)
    if (workers.processes[worker] > 0) kill(workers.processes[worker], signal);
}

static void pass_interruption_on(void) { signal_all(workers.interruption); }

// Returns the number of the next that ends.
static int await_worker(int *wait_status) {
  for (;;) {
    pid_t process = wait(wait_status);
    if (process < 0 && errno == ECHILD) return -1;
    for (int worker = 0; worker < workers.count; worker++)
      if (workers.processes[worker] == process) return workers.processes[worker] = 0, worker;
  }
}

static _Noreturn void supervise(const Capture *captures) {
  interruption_catch(&workers.interruption, pass_interruption_on);
  int worker = 0, wait_status = 0;
  do worker = await_worker(&wait_status);
  while (worker > 0 && WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == STATUS_PART_DONE);
  signal_all(SIGKILL);
  g_autofree char *name = g_strdup_printf("worker %d", worker);
  int status = supervisor_judge(name, captures[worker], wait_status);
  while (await_worker(&wait_status) >= 0) continue;
  _exit(interruption_conclude(status));
}

int supervisor_fork(int count, Capture *capture) {
  g_autofree Capture *captures = g_new(Capture, count);
  workers.processes = g_new0(pid_t, count);
  pid_t supervisor = getpid();
  ORIGINAL(sigaction)(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  for (int worker = 0; worker < count; worker++) {
    *capture = captures[worker] = capture_new();
    pid_t process = workers.processes[workers.count++] = fork();
    if (process < 0) run_refuse("cannot start worker %d: %s", worker, g_strerror(errno));
    if (process > 0) continue;
    supervisor_await(supervisor);
    return worker;
  }
  supervise(captures);
}
