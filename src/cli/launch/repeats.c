// All runs but the last are rehearsals, whose output is held back. One that adds nothing to the log has failed, and is
// then the result.
#include "cli/launch/repeats.h"

#include "cli/options/options.h"
#include "compute/repeats_log.h"
#include "ranks/run/run.h"
#include "report/output/progress_line.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 250, PIECE_BYTES = 16 << 10 };

typedef struct {
  Job *job;
  int run;
  pid_t process;
  SharedInput input;
  int held[2]; // a rehearsal's standard output and error, which may be one file
  int signals;
  sigset_t users_mask;
  int interruption;
} Series;

char *repeats_log_new(void) {
  GError *error = NULL;
  char *path = repeat_log_create(&error);
  if (path == NULL) command_fail("--repeat needs a temporary file: %s", error->message);
  return path;
}

int temporary_file(void) {
  g_autofree char *path = g_build_filename(g_get_tmp_dir(), "smpi3-XXXXXX", NULL);
  int file = g_mkstemp_full(path, O_RDWR | O_APPEND | O_CLOEXEC, 0600);
  if (file < 0) command_fail("--repeat needs a temporary file in %s: %s", g_get_tmp_dir(), g_strerror(errno));
  unlink(path);
  return file;
}

static bool is_open_as(int descriptor, const struct stat *file) {
  struct stat open;
  return fstat(descriptor, &open) == 0 && open.st_dev == file->st_dev && open.st_ino == file->st_ino;
}

static void refuse_pipe(const char *path) {
  struct stat file;
  if (path == NULL || stat(path, &file) != 0 || !S_ISFIFO(file.st_mode)) return;
  if (!is_open_as(STDIN_FILENO, &file) && !is_open_as(STDOUT_FILENO, &file) && !is_open_as(STDERR_FILENO, &file))
    command_fail("\"%s\" is a pipe, which only one run could use; with --repeat, give a file", path);
}

// ---- A rehearsal's output

static void make_room_for_output(int held[2]) {
  held[0] = temporary_file();
  held[1] = run_streams_are_one() ? held[0] : temporary_file();
}

static void pass_on(int held, FILE *stream) {
  char piece[PIECE_BYTES];
  ssize_t bytes;
  for (off_t done = 0; (bytes = pread(held, piece, sizeof piece, done)) > 0; done += bytes)
    fwrite(piece, 1, (size_t)bytes, stream);
  fflush(stream);
}

static void show_output(const int held[2]) {
  pass_on(held[0], stdout);
  if (held[1] != held[0]) pass_on(held[1], stderr);
}

// ---- Signals

static void take_signals(Series *series) {
  static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
  sigset_t set;
  sigemptyset(&set);
  for (size_t index = 0; index < G_N_ELEMENTS(numbers); index++) sigaddset(&set, numbers[index]);
  struct sigaction hangup;
  sigaction(SIGHUP, NULL, &hangup);
  if (hangup.sa_handler == SIG_IGN) sigdelset(&set, SIGHUP); // under nohup
  (void)signal(SIGCHLD, SIG_DFL);                            // if our caller ignored it, no status would reach us
  sigprocmask(SIG_BLOCK, &set, &series->users_mask);
  series->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

// A terminal's interrupt has reached the run already, and a second would end it without a report.
static void forward_signals(Series *series) {
  for (struct signalfd_siginfo news; read(series->signals, &news, sizeof news) > 0;) {
    int number = (int)news.ssi_signo;
    if (number == SIGINT || number == SIGTERM || number == SIGHUP) series->interruption = number;
    if (number != SIGCHLD && (number != SIGINT || news.ssi_code != SI_KERNEL)) kill(series->process, number);
  }
}

static _Noreturn void end_as(const Series *series, int status) {
  if (WIFSIGNALED(status)) {
    prctl(PR_SET_DUMPABLE, 0); // the run's core is the one to keep
    sigprocmask(SIG_SETMASK, &series->users_mask, NULL);
    raise(WTERMSIG(status));
  }
  _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

// ---- Runs

// Returns whether this is the run's process.
static bool start_run(Series *series) {
  series->job->rehearses = series->run < series->job->repeats;
  int input = shared_input_begin_run(&series->input);
  for (int stream = 0; stream < 2; stream++) (void)!ftruncate(series->held[stream], 0);
  pid_t parent = getpid();
  series->process = fork();
  if (series->process < 0) command_fail("cannot start run %d: %s", series->run, g_strerror(errno));
  if (series->process > 0) return false;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  dup2(input, STDIN_FILENO);
  // A launcher of processes executes nothing that would close it, and its ranks would never see their input end.
  if (series->input.pipe[1] >= 0) close(series->input.pipe[1]);
  for (int stream = 0; series->job->rehearses && stream < 2; stream++)
    dup2(series->held[stream], STDOUT_FILENO + stream);
  sigprocmask(SIG_SETMASK, &series->users_mask, NULL);
  return true;
}

// Returns its wait status.
static int await_run(Series *series) {
  gint64 began = g_get_monotonic_time();
  int status = 0;
  while (waitpid(series->process, &status, WNOHANG) == 0) {
    struct pollfd awaited[] = {{series->signals, .events = POLLIN}, shared_input_awaited(&series->input)};
    poll(awaited, G_N_ELEMENTS(awaited), TICK_MILLISECONDS);
    forward_signals(series);
    if (awaited[1].revents != 0) shared_input_advance(&series->input);
    if (series->job->rehearses && progress_line_is_due())
      progress_line_draw("run %d of %d, whose output is hidden, for %ld s", series->run, series->job->repeats,
                         (g_get_monotonic_time() - began) / G_USEC_PER_SEC);
  }
  progress_line_erase();
  return status;
}

static int runs_logged(const Job *job) {
  RepeatLog *log = repeat_log_open(job->repeat_log, NULL);
  int count = log != NULL ? log->count : 0;
  if (log != NULL) repeat_log_close(log);
  return count;
}

void repeats_fork(Job *job) {
  refuse_pipe(job->platform);
  refuse_pipe(job->profile_path);
  for (char **word = job->command; *word != NULL; word++) refuse_pipe(*word);
  job->repeat_log = repeats_log_new();
  Series series = {job, .input = shared_input_new()};
  make_room_for_output(series.held);
  take_signals(&series);
  if (!job->quiet) progress_line_begin();
  for (series.run = 1; !start_run(&series); series.run++) {
    int status = await_run(&series);
    if (status == 0 && runs_logged(job) == series.run && series.interruption == 0) continue;
    show_output(series.held);
    if (status != 0 || runs_logged(job) < series.run) end_as(&series, status);
    fprintf(stderr, "smpi3: interrupted after run %d of %d\n", series.run, job->repeats);
    end_as(&series, W_EXITCODE(0, series.interruption));
  }
}
