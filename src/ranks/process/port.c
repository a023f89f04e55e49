// The port for a rank that is a process: each function is an order to the launcher.
#include "base/int_map.h"
#include "port/packet.h"
#include "port/sharing.h"
#include "port/tasks.h"
#include "ranks/process/cache_probe.h"
#include "ranks/process/link.h"
#include "ranks/process/threads/threads.h"

#include <glib.h>
#include <smpi3/collective.h>
#include <sys/mman.h>
#include <unistd.h>

// So that the launcher hears from a rank which never blocks, and can hold it to the time limit.
enum { MOST_CALLS_AHEAD = 1024 };

static Order ask(Order order) {
  channel_write_order(order);
  return link_await_answer();
}

static void queue_known_time(OrderKind kind, SimTime duration) {
  channel_write_order((Order){kind, .value = duration});
  link_state.clock += MIN(duration, TIME_HORIZON);
  link_state.knows_clock &= link_state.clock < TIME_HORIZON;
  link_state.clock = MIN(link_state.clock, TIME_HORIZON);
}

static void queue_unknown_time(Order order) {
  channel_write_order(order);
  link_state.knows_clock = false;
}

static int number_of(Tally *tally) {
  static int named;
  if (tally->id != 0) return tally->id;
  channel_write_order((Order){.kind = ORDER_NAME_TALLY});
  channel_write_text(tally->group);
  channel_write_text(tally->name);
  return tally->id = ++named;
}

// ---- Time

bool core_runs_rank(void) {
  if (in_program || !is_rank_thread) return is_rank_thread && !link_state.has_ended;
  // A thread that waits for another is not in the program either, and must keep off the channel.
  return !link_state.in_handler && !link_state.has_ended && (library_holds > 0 || !threads_are_timed());
}

pid_t core_launcher(void) { return channel->launcher; }

// The conditions are those under which `rank_enter` may park.
void core_enter(Tally *call, const void *call_site) {
  cache_probe_pause();
  Order order = {ORDER_ENTER, .number = number_of(call), .site = call_site};
  if (link_state.sends_ahead > MOST_SENDS_AHEAD || ++link_state.calls_ahead > MOST_CALLS_AHEAD ||
      (channel->preempts && link_state.has_computed)) {
    order.kind = ORDER_ENTER_AND_ASK;
    link_park(order);
  } else {
    channel_write_order(order);
    link_state.clock += channel->call_cost;
  }
}

void core_leave(void) {
  channel_write_order((Order){.kind = ORDER_LEAVE});
  link_state.has_computed = false;
  link_state.station->active = library_is_active();
  cache_probe_resume();
}

void core_defer(SimTime least) { link_park((Order){ORDER_DEFER, .value = least}); }

// A process whose bursts are listed must not end before the launcher has named their sites.
void core_burst(Burst burst) {
  bool waits = channel->bursts_may_park || (channel->job.lists_bursts && burst.end_site == NULL);
  cache_probe_pause();
  cache_probe_end_burst(burst);
  link_state.has_computed = true;
  queue_unknown_time((Order){ORDER_BURST, .number = waits});
  channel_write(&burst, sizeof burst);
  if (waits) link_await_resumption();
  cache_probe_resume();
}

void core_compute(Work work) {
  if (threads_compute(work)) return;
  link_state.has_computed = true;
  queue_unknown_time((Order){ORDER_COMPUTE, .number = work.traffic > 0});
  channel_write(&work, sizeof work);
  if (work.traffic > 0) link_await_resumption();
}

void core_idle(SimTime duration) { queue_known_time(ORDER_IDLE, duration); }

void port_spend(SimTime cost) {
  if (link_state.reads_report)
    link_state.spent += cost;
  else
    queue_known_time(ORDER_SPEND, cost);
}

SimTime core_now(void) {
  if (!link_state.knows_clock) link_state.clock = ask((Order){.kind = ORDER_NOW}).value;
  link_state.knows_clock = true;
  return link_state.clock;
}

// A handler runs at the engine's time already.
void core_catch_up(void) {
  if (!link_state.in_handler) link_park((Order){.kind = ORDER_CATCH_UP});
}

void port_sync(void) {
  if (channel->has_agents)
    core_catch_up();
  else if (!link_state.in_handler)
    queue_unknown_time((Order){.kind = ORDER_HEAR_NEWS});
}

void core_poll(void) {
  program_lag = 0;
  link_park_with_deputy(ORDER_POLL);
}

// ---- Packets and what ranks share

void core_send(Packet *packet) {
  program_lag = 0;
  link_state.sends_ahead++;
  queue_unknown_time((Order){.kind = ORDER_SEND});
  channel_write_packet(packet);
  packet_free(packet);
}

void port_publish(uint64_t key, Payload *table, int readers) {
  channel_write_order((Order){ORDER_PUBLISH, .number = readers, .value = (int64_t)key});
  channel_write_payload(table);
  payload_unref(table);
}

Payload *port_read_table(uint64_t key) {
  ask((Order){ORDER_READ_TABLE, .value = (int64_t)key});
  return channel_read_payload();
}

void *core_map_shared(uint64_t key, Bytes bytes) {
  channel_write_order((Order){ORDER_MAP, .value = (int64_t)key});
  channel_write(&bytes, sizeof bytes);
  off_t offset = link_await_answer().value;
  void *start = mmap(NULL, (size_t)MAX(bytes, 1), PROT_READ | PROT_WRITE, MAP_SHARED, link_state.memory, offset);
  return start != MAP_FAILED ? start : NULL;
}

void core_unmap_shared(uint64_t key, const void *start, Bytes bytes) {
  if (start != NULL) munmap((void *)start, (size_t)MAX(bytes, 1));
  channel_write_order((Order){ORDER_UNMAP, .value = (int64_t)key});
}

Place port_place(RankId rank) {
  static IntMap blocks;
  MapValue *known = int_map_find(&blocks, rank / PLACES_PER_ANSWER);
  if (known != NULL) return ((Place *)known->pointer)[rank % PLACES_PER_ANSWER];
  Place *places = permanent_alloc(sizeof(Place) * PLACES_PER_ANSWER);
  ask((Order){ORDER_PLACE, .number = rank - rank % PLACES_PER_ANSWER});
  channel_read(places, sizeof(Place) * PLACES_PER_ANSWER);
  int_map_at(&blocks, rank / PLACES_PER_ANSWER)->pointer = places;
  return places[rank % PLACES_PER_ANSWER];
}

Smpi3Hardware port_machine(void) {
  Smpi3Hardware outline;
  ask((Order){.kind = ORDER_MACHINE});
  channel_read(&outline, sizeof outline);
  return outline;
}

int port_distance(RankId one, RankId other) {
  return ask((Order){ORDER_DISTANCE, .number = one, .value = other}).number;
}

static bool ask_about_name(OrderKind kind, const char *name, const char *value) {
  channel_write_order((Order){.kind = kind});
  channel_write_text(name);
  channel_write_text(value);
  return link_await_answer().number;
}

bool port_name_put(const char *name, const char *value) { return ask_about_name(ORDER_NAME_PUT, name, value); }
char *port_name_get(const char *name) {
  return ask_about_name(ORDER_NAME_GET, name, NULL) ? channel_read_text() : NULL;
}
bool port_name_drop(const char *name) { return ask_about_name(ORDER_NAME_DROP, name, NULL); }

RankId port_spawn(const SpawnCommand *commands, int count, uint64_t parent_key, char **error) {
  channel_write_order((Order){ORDER_SPAWN, .number = count, .value = (int64_t)parent_key});
  for (const SpawnCommand *command = commands; command < commands + count; command++) {
    channel_write(&command->ranks, sizeof command->ranks);
    channel_write_text(command->directory);
    for (char **word = command->argv; *word != NULL; word++) channel_write_text(*word);
    channel_write_text(NULL);
  }
  RankId first = link_await_answer().number;
  if (first == NO_RANK) *error = channel_read_text();
  return first;
}

// ---- Telling the user

void port_count(Tally *tally, int64_t amount) {
  channel_write_order((Order){ORDER_COUNT, .number = number_of(tally), .value = amount});
}

void port_record(RecordKind kind, int32_t key, const char *text) {
  channel_write_order((Order){ORDER_RECORD, .number = kind, .value = key});
  channel_write_text(text);
}

CodeSite port_call_site(void) { return (CodeSite){link_state.station->connected, here->call_site}; }

// The launcher must hear of these while the process is there to name its source lines.
void core_warn(const void *site, const char *text) {
  channel_write_order((Order){ORDER_WARN, .site = site});
  channel_write_text(text);
  ask((Order){.kind = ORDER_NOW});
}

void port_finding(const char *title, const Witness *witnesses, int count) {
  channel_write_order((Order){ORDER_FINDING, .number = count});
  channel_write_text(title);
  channel_write(witnesses, sizeof(Witness) * (size_t)count);
  ask((Order){.kind = ORDER_NOW});
}

void port_abort(int status, const char *text) {
  core_attend();
  channel_write_order((Order){ORDER_ABORT, .number = status, .site = here->call_site});
  channel_write_text(text);
  link_await_answer();
  _exit(status);
}
