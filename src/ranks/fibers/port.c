// The port for fibers: plain calls into the engine, and a switch of stack wherever it parks the rank.
#include "engine/core/deferral.h"
#include "models/machine/outline.h"
#include "port/sharing.h"
#include "port/tasks.h"
#include "ranks/fibers/fiber.h"
#include "ranks/fibers/fibers.h"
#include "ranks/fibers/images.h"

#include <unistd.h>

static Simulation *simulation(void) { return fibers_job->simulation; }
static Agent *agent(void) { return &simulation()->agent; }
static Directory *directory(void) { return &simulation()->directory; }

static void yield_if(bool parked) {
  if (parked) fiber_yield();
}

static void (*before_first_call)(void);

void fibers_await_first_call(void (*start)(void)) { before_first_call = start; }

void core_attend(void) {
  if (G_UNLIKELY(before_first_call != NULL)) g_steal_pointer (&before_first_call)();
}

bool core_runs_rank(void) { return running_rank != NULL; }
bool core_adopt_thread(void) { return core_runs_rank(); }
bool core_others_rest(void) { return true; }
pid_t core_launcher(void) { return getpid(); }
void core_leave(void) { rank_leave(agent()->rank); }
void core_defer(SimTime least) { yield_if(deferral_begin(agent()->rank, least)); }
void core_compute(Work work) { yield_if(rank_compute(agent()->rank, work)); }
void core_idle(SimTime duration) { rank_idle(agent()->rank, duration); }
SimTime core_now(void) { return *agent()->clock; }
void core_poll(void) { yield_if(rank_poll(agent()->rank)); }
void core_wait(void) { yield_if(rank_wait(agent()->rank)); }
void core_send(Packet *packet) { agent_send(agent(), packet); }

// The engine knows a place in the code by one address, whichever image a rank runs.
void core_enter(Tally *call, const void *call_site) {
  yield_if(rank_enter(agent()->rank, call, images_original(call_site)));
}

void core_burst(Burst burst) {
  burst.end_site = images_original(burst.end_site);
  yield_if(bursts_charge(fibers_job->bursts, agent()->rank, burst));
}

void fibers_replay_burst(Work work, const void *end_site) {
  yield_if(rank_compute_measured(agent()->rank, bursts_replayed(fibers_job->bursts, agent()->rank, work, end_site)));
}

// A handler runs at the engine's time already.
void core_catch_up(void) { yield_if(!fiber_in_handler && rank_catch_up(agent()->rank)); }
void port_sync(void) { yield_if(!fiber_in_handler && rank_sync(agent()->rank)); }

void core_sleep(SimTime duration) {
  core_idle(duration);
  core_catch_up();
}

// Several fibers have no threads, so none can call at once. A lone one may have them, and they take turns.
bool port_has_threads;
bool port_allow_threads(void) { return simulation()->rank_count > 1; }
void core_spin(G_GNUC_UNUSED SimTime work) {}
void core_end_spin(void) {}
bool core_try_admit(G_GNUC_UNUSED SimTime *now) { return true; }
void port_admit(void) {}
void port_lock(void) {}
void port_unlock(void) {}

int64_t core_nap(Nap nap) {
  if (!spinning_nap(agent()->rank, nap)) return 0;
  fiber_yield();
  return spinning_allowance(agent()->rank);
}

void port_spend(SimTime cost) { agent_spend(agent(), cost); }
void port_count(Tally *tally, int64_t amount) { agent_count(agent(), tally, amount); }
void port_record(RecordKind kind, int32_t key, const char *text) {
  NOTIFY(simulation(), recorded, agent()->rank->id, kind, key, text);
}
Place port_place(RankId rank) { return machine_place(simulation()->machine, rank); }
Smpi3Hardware port_machine(void) { return machine_outline(simulation()->machine); }
int port_distance(RankId one, RankId other) { return machine_distance(simulation()->machine, one, other); }

void port_publish(uint64_t key, Payload *table, int readers) { directory_publish(directory(), key, table, readers); }
Payload *port_read_table(uint64_t key) { return directory_read_table(directory(), key); }

bool port_name_put(const char *name, const char *value) { return directory_put_name(directory(), name, value); }
char *port_name_get(const char *name) { return g_strdup(directory_name(directory(), name)); }
bool port_name_drop(const char *name) { return directory_drop_name(directory(), name); }

RankId port_spawn(const SpawnCommand *commands, int count, uint64_t parent_key, char **error) {
  (void)commands, (void)count, (void)parent_key;
  *error = g_strdup("a fiber cannot start another program; use `smpi3 run --ranks-as processes`");
  return NO_RANK;
}

// ---- Shared memory

void *core_map_shared(uint64_t key, Bytes bytes) {
  Region *region = directory_hold_region(directory(), key, bytes);
  if (region->holders == 1) region->start.pointer = g_try_malloc0((size_t)MAX(bytes, 1));
  return region->start.pointer;
}

void core_unmap_shared(uint64_t key, G_GNUC_UNUSED const void *start, G_GNUC_UNUSED Bytes bytes) {
  Region region;
  if (directory_release_region(directory(), key, &region)) g_free(region.start.pointer);
}

// ---- Telling the user

CodeSite port_call_site(void) {
  static pid_t process;
  if (process == 0) process = getpid();
  return (CodeSite){process, images_original(here->call_site)};
}

typedef struct {
  const char *text;
  const void *site;
  const Witness *witnesses;
  int count;
} Remark;

static void print_warning(void *data) {
  const Remark *remark = data;
  report_warning(fibers_job->report, agent()->rank->id, (CodeSite){getpid(), remark->site}, remark->text);
}

static void print_finding(void *data) {
  const Remark *remark = data;
  report_finding(fibers_job->report, remark->text, remark->witnesses, remark->count);
}

void core_warn(const void *site, const char *text) {
  fiber_call_on_engine(print_warning, &(Remark){.text = text, .site = images_original(site)});
}

void port_finding(const char *title, const Witness *witnesses, int count) {
  fiber_call_on_engine(print_finding, &(Remark){.text = title, .witnesses = witnesses, .count = count});
}

void port_abort(int status, const char *text) { fiber_abort(status, here->call_site, text); }
