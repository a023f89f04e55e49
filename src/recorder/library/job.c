// The ranks meet twice in a barrier: so that their clocks start together, and so that all parts are whole when rank 0
// joins them. A rank whose part has failed still comes to both.
#include "recorder/library/job.h"

#include "recorder/library/lines.h"
#include "recorder/library/real_mpi.h"
#include "recorder/recording.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
  char *output, *command;
  bool has_begun, is_refused;
  Comm world;
  void (*at_end)(void);
  int64_t began, waited_before;
} job;

bool job_prepare(void) {
  if (getenv(OUTPUT_VARIABLE) == NULL || getenv(COMMAND_VARIABLE) == NULL) return false;
  job.output = g_strdup(getenv(OUTPUT_VARIABLE));
  job.command = g_strdup(getenv(COMMAND_VARIABLE));
  const char *refusal = real_mpi_recognise();
  if (refusal != NULL) fprintf(stderr, "smpi3: nothing is recorded, because %s\n", refusal);
  job.is_refused = refusal != NULL;
  return !job.is_refused;
}

static void write_head(void) {
  FILE *file = fopen(job.output, "we");
  if (file != NULL)
    fprintf(file, RECORDING_MAGIC " %d\nranks %d\ncommand%s\n", RECORDING_VERSION, job.world.size, job.command);
  if (file == NULL || fclose(file) != 0)
    fprintf(stderr, "smpi3: cannot write \"%s\": %s\n", job.output, strerror(errno));
}

static void open_part(void) {
  g_autofree char *directory = g_strdup_printf("%s" PARTS_SUFFIX, job.output);
  g_autofree char *path = g_strdup_printf("%s/%d", directory, job.world.rank);
  mkdir(directory, 0777);
  part_open(path);
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  Words line = {0};
  words_put_text(&line, "host ");
  spell_quoted(&line, host);
  part_add(&line, NULL);
  g_free(line.bytes);
}

// How long the main thread has been ready to run without a core. It is 0 if the kernel keeps no count.
static int64_t time_waited(void) {
  int64_t waited = 0;
  FILE *file = fopen("/proc/self/schedstat", "re");
  if (file == NULL) return 0;
  if (fscanf(file, "%*s %" SCNd64, &waited) != 1) waited = 0;
  fclose(file);
  return waited;
}

// MPI_Finalize deletes the attributes of MPI_COMM_SELF first, and the oldest last.
static int on_finalize(void) {
  job.at_end();
  return 0;
}

static int copy_nothing(G_GNUC_UNUSED Word comm, G_GNUC_UNUSED int key, G_GNUC_UNUSED void *state,
                        G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *copy, int *is_copied) {
  *is_copied = false;
  return 0;
}

// A program that a rank starts must not record over it.
void job_begin(void (*at_end)(void)) {
  unsetenv(OUTPUT_VARIABLE);
  job.has_begun = true;
  job.at_end = at_end;
  job.world = real_comm(real_mpi.world);
  open_part();
  int key = 0;
  REAL(Comm_create_keyval, (Word)copy_nothing, (Word)on_finalize, (Word)&key, 0);
  REAL(Comm_set_attr, real_mpi.self, (Word)key, 0);
  steps_begin();
  if (job.world.rank == 0) write_head();
  REAL(Barrier, real_mpi.world);
  job.began = clock_now();
  job.waited_before = time_waited();
}

void job_end_part(int64_t calls, int64_t own_nanoseconds) {
  Words line = {0};
  int64_t waited = time_waited() - job.waited_before;
  words_put_text(&line, "preempted ");
  spell_number(&line, 100 * waited / MAX(clock_now() - job.began, 1));
  lines_add(&line);
  words_put_text(words_clear(&line), "end ");
  spell_number(&line, calls);
  words_put_char(&line, ' ');
  spell_number(&line, own_nanoseconds);
  lines_add(&line);
  g_free(line.bytes);
  part_close();
  fflush(stdout); // the job may be aborted
  steps_leave();
}

void job_meet(void) {
  steps_end();
  REAL(Barrier, real_mpi.world);
}

static bool join(void) {
  g_autofree char *error = recording_replace(job.output);
  if (error != NULL) fprintf(stderr, "smpi3: the parts of the recording are left as they are: %s\n", error);
  return error == NULL;
}

void job_end(void) {
  if (job.has_begun && job.world.rank == 0) join();
}

void job_stop(void) {
  fflush(NULL);
  bool has_joined = join();
  fputs("smpi3: the steps are made, so the job ends\n", stderr);
  REAL(Abort, real_mpi.world, !has_joined);
}

// If the launcher's process has had children, the program may have been one of those.
__attribute__((destructor)) static void tell_of_nothing(void) {
  const char *process = getenv(PROCESS_VARIABLE);
  struct rusage children;
  getrusage(RUSAGE_CHILDREN, &children);
  if (job.has_begun || job.is_refused || process == NULL || atoi(process) != getpid()) return;
  if (job.output != NULL || children.ru_maxrss == 0)
    fputs("smpi3: nothing was recorded, because the program did not call MPI_Init in a shared library\n", stderr);
}
