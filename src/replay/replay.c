// Chooses the machine, and hosts the ranks as fibers that have no program.
#include "replay/replay.h"

#include "models/platform/platform.h"
#include "ranks/common/program.h"
#include "ranks/fibers/fibers.h"
#include "replay/real.h"
#include "report/run/source_line.h"
#include "smpi3/core/library.h"

#include <fcntl.h>
#include <unistd.h>

static struct {
  Job job;
  Script *script;
  ReplayRules rules;
  GHashTable *sources;
  const char *lost_platform; // the recorded one, if its file no longer serves
} replay;

static bool is_as_recorded(const Origin *origin) {
  Platform *platform = platform_load(origin->platform, NULL, NULL);
  if (platform == NULL) return false;
  g_autoptr(GPtrArray) unmet = g_ptr_array_copy(origin->settings, NULL, NULL);
  bool is_same = true;
  for (size_t index = 0; is_same && index < platform_setting_count(platform); index++) {
    SettingView setting = platform_setting(platform, index);
    g_autofree char *key = g_strdup_printf("%s.%s=", setting.section, setting.name);
    g_autofree char *assignment = g_strconcat(key, setting.value, NULL);
    guint found = 0;
    if (g_ptr_array_find_with_equal_func(unmet, assignment, g_str_equal, &found))
      g_ptr_array_remove_index(unmet, found);
    else if (setting.source != SOURCE_DEFAULT)
      is_same = g_ptr_array_find_with_equal_func(origin->overrides, key, (GEqualFunc)g_str_has_prefix, NULL);
  }
  platform_free(platform);
  return is_same && unmet->len == 0;
}

// The trace holds every setting that was not a default, for when the platform's file has changed or is not here.
static void use_recorded_platform(Job *job, const Origin *origin) {
  GPtrArray *overrides = g_ptr_array_new();
  if (is_as_recorded(origin)) {
    job->platform = origin->platform;
  } else {
    g_ptr_array_extend(overrides, origin->settings, NULL, NULL);
    replay.lost_platform = origin->platform;
  }
  g_ptr_array_extend(overrides, origin->overrides, NULL, NULL);
  g_ptr_array_add(overrides, NULL);
  GError *error = NULL;
  Platform *platform = platform_load(job->platform, (const char *const *)overrides->pdata, &error);
  if (platform == NULL)
    trace_refuse("%s: the recorded platform cannot be used, so name one with --platform: %s", replay.script->path,
                 error->message);
  platform_free(platform);
  for (char **own = job->overrides; *own != NULL; own++) g_ptr_array_insert(overrides, (int)overrides->len - 1, *own);
  job->overrides = (char **)g_ptr_array_free(overrides, FALSE);
}

// Hosts that were filled one after another need no more than --ppn. A platform's own placement goes before the others.
static void use_recorded_hosts(Job *job, const Script *script) {
  job->ranks_per_node = script->origin.ranks_per_node;
  if (script->nodes == NULL || (int)script->nodes->len != script->ranks) return;
  Platform *platform = platform_load(job->platform, (const char *const *)job->overrides, NULL);
  if (platform == NULL) return; // the run says why
  Seat *seats = g_new(Seat, script->ranks);
  for (int rank = 0; rank < script->ranks; rank++)
    seats[rank] = (Seat){g_array_index(script->nodes, NodeId, rank), .core = ANY_CORE};
  for (size_t index = 0; index < platform_setting_count(platform); index++) {
    SettingView setting = platform_setting(platform, index);
    if (setting.source != SOURCE_DEFAULT && g_str_equal(setting.section, "placement") &&
        (g_str_equal(setting.name, "nodes") || g_str_equal(setting.name, "hostfile")))
      g_clear_pointer(&seats, g_free);
  }
  job->seats = seats;
  platform_free(platform);
}

// The address of a replayed call is the text of its source.
static const char *source_at(const void *address) { return g_hash_table_lookup(replay.sources, address); }

void replay_name_sources(const Script *script) {
  const IntMap *sites = &script->sites;
  if (replay.sources == NULL) replay.sources = g_hash_table_new(NULL, NULL);
  for (uint32_t slot = 0; slot < sites->capacity; slot++)
    if (sites->slots[slot].key_plus_one != 0) g_hash_table_add(replay.sources, sites->slots[slot].value.pointer);
  source_line_use(source_at);
}

static void note_smpi(Report *report, const GPtrArray *warnings) {
  for (guint index = 0; index < warnings->len; index++)
    report_warning(report, NO_RANK, (CodeSite){0}, warnings->pdata[index]);
  report_note(report, "trace",
              "SMPI's, which has no communicators, probes or MPI_Sendrecv with MPI_PROC_NULL; all its calls "
              "ran on MPI_COMM_WORLD");
}

static void add_section(G_GNUC_UNUSED void *data, Report *report, json_t *document, const Outcome *outcome) {
  if (replay.script->smpi_warnings != NULL) note_smpi(report, replay.script->smpi_warnings);
  const Origin *origin = &replay.script->origin;
  if (origin->command != NULL) json_object_set_new(document, "recorded_command", document_texts(origin->command));
  if (origin->is_measured && !replay.rules.drops_bursts && outcome->ending <= ENDING_STEPS) {
    json_object_set_new(document, "recorded_noise", json_true());
    report_note(report, "host noise", "that of the recording is not in the range");
  }
  for (guint index = 0; origin->gaps != NULL && index < origin->gaps->len; index++)
    report_note(report, index == 0 ? "not held" : "", "%s", (char *)origin->gaps->pdata[index]);
  comparison_add(replay.script, replay.job.steps, report, document, outcome);
}

static void warn_of_lost_platform(Report *report) {
  g_autofree char *text = g_strdup_printf(
      "the platform \"%s\" has changed or gone, so the trace's copy of its settings is used", replay.lost_platform);
  report_warning(report, NO_RANK, (CodeSite){0}, text);
}

static void begin(JobRun *run) {
  if (replay.lost_platform != NULL) warn_of_lost_platform(run->report);
  program_rules.measures = false; // the trace has the times
  report_add_section(run->report, add_section, NULL);
  if (replay.rules.section != NULL) report_add_section(run->report, replay.rules.section, replay.rules.section_data);
}

static void finish(G_GNUC_UNUSED JobRun *run) { stand_in_files_remove(); }

void replay_rank(Script *script, const ReplayRules *rules, RankId rank) {
  if (script->goal != NULL)
    goal_run(script->goal, rules, rank);
  else
    player_run(script, rules, rank);
}

static int run_rank(RankId rank) {
  replay_rank(replay.script, &replay.rules, rank);
  return 0;
}

// A job that was killed has no count of its steps, and a loop shows from two on.
static void use_partial_steps(Job *job, const Script *script) {
  if (job->steps == 0) job->steps = script->origin.steps;
  if (job->steps == 0)
    trace_refuse(
        "%s: the trace is partial, since its run did not finish (%s); --steps N gives the time of N steps from "
        "those that it holds",
        script->path, script->origin.partial);
  job->partial_steps = script->origin.steps > 0 ? MIN(script->origin.steps, job->steps) : 2;
}

void replay_run(Job job, Script *script, ReplayRules rules) {
  replay.script = script;
  replay.rules = rules;
  replay.rules.needs_sites = job.profile_path != NULL;
  job.profile_path = profile_prepare(job.profile_path);
  job.ranks = script->ranks;
  job.size_only = true;
  if (script->origin.partial != NULL) use_partial_steps(&job, script);
  job.recorded_command = script->origin.command != NULL ? script->origin.command : g_new0(char *, 1);
  job.threads_per_rank = script->origin.threads_per_rank;
  if (job.platform == NULL) use_recorded_platform(&job, &script->origin);
  if (job.ranks_per_node == 0) use_recorded_hosts(&job, script);
  replay.job = job;
  replay_name_sources(script);
  trace_at_refusal(stand_in_files_remove);
  fibers_run(&replay.job, &(FiberProgram){.main = run_rank, .finish = finish, .begin = begin});
}

// ---- Stand-in files share one directory, in which a digest of the recorded name is a file's own.

static char *directory;

char *stand_in_file(const char *recorded_name) {
  GError *error = NULL;
  if (directory == NULL) directory = g_dir_make_tmp("smpi3-replay-XXXXXX", &error);
  if (directory == NULL) trace_refuse("%s", error->message);
  g_autofree char *own = g_strdup_printf("%d %s", job()->world_first, recorded_name);
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, own, -1);
  char *path = g_build_filename(directory, digest, NULL);
  close(open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
  return path;
}

void stand_in_files_remove(void) {
  if (directory == NULL) return;
  g_autoptr(GDir) files = g_dir_open(directory, 0, NULL);
  for (const char *name; files != NULL && (name = g_dir_read_name(files)) != NULL;) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    unlink(path);
  }
  rmdir(directory);
}
