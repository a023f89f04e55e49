// The handlers of the signals by which a user stops a run.
#include "ranks/run/run.h"

#include "ranks/common/original.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

// `timeout` and batch systems send one request twice: to the process, and to its group.
#define ECHO_SECONDS 0.1

static struct {
  volatile sig_atomic_t *first;
  void (*notice)(void);
  pid_t process;
  double first_at;
  bool is_supervised;
  // In a program, these names stand for our replacements.
  __typeof__(sigaction) *set_action;
  __typeof__(clock_gettime) *read_clock;
} catcher;

static void take_default_action(int number) {
  catcher.set_action(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  raise(number);
}

static void on_signal(int number) {
  int saved_errno = errno;
  struct timespec time;
  catcher.read_clock(CLOCK_MONOTONIC, &time);
  double now = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
  if (*catcher.first == 0 && getpid() == catcher.process) {
    *catcher.first = number;
    catcher.first_at = now;
    catcher.notice();
  } else if (!catcher.is_supervised && (number != *catcher.first || now - catcher.first_at > ECHO_SECONDS)) {
    take_default_action(number);
  }
  errno = saved_errno;
}

void interruption_catch(volatile sig_atomic_t *first, void (*notice)(void)) {
  catcher.first = first;
  catcher.notice = notice;
  catcher.process = getpid();
  catcher.set_action = ORIGINAL(sigaction);
  catcher.read_clock = ORIGINAL(clock_gettime);
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_ONSTACK}, hangup;
  sigfillset(&action.sa_mask);
  catcher.set_action(SIGINT, &action, NULL);
  catcher.set_action(SIGTERM, &action, NULL);
  catcher.set_action(SIGHUP, NULL, &hangup);
  if (hangup.sa_handler != SIG_IGN) catcher.set_action(SIGHUP, &action, NULL); // unless under nohup
}

int interruption_conclude(int status) {
  if (catcher.first == NULL || *catcher.first == 0 || status != STATUS_OF_SIGNAL(*catcher.first)) return status;
  fflush(NULL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, *catcher.first);
  take_default_action(*catcher.first);
  sigprocmask(SIG_UNBLOCK, &only, NULL); // a run may end inside a handler
  return status;
}

void interruption_leave_to_supervisor(void) { catcher.is_supervised = true; }

void interruption_release(void) {
  if (catcher.first == NULL) return;
  struct sigaction usual = {.sa_handler = SIG_DFL}, hangup;
  catcher.set_action(SIGINT, &usual, NULL);
  catcher.set_action(SIGTERM, &usual, NULL);
  catcher.set_action(SIGHUP, NULL, &hangup);
  if (hangup.sa_handler == on_signal) catcher.set_action(SIGHUP, &usual, NULL);
  catcher.first = NULL;
}
