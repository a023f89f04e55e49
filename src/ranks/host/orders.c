// The launcher's half of the port for processes.

#include "engine/core/deferral.h"
#include "engine/core/spinning.h"
#include "models/machine/outline.h"
#include "port/tasks.h"
#include "ranks/fibers/fiber.h"
#include "ranks/host/launcher.h"

#include <fcntl.h>
#include <unistd.h>

static struct {
  JobRun *run;
  Simulation *simulation;
  Directory *directory;
  Agent *agent;
  int memory;
  Bytes first_free;
  GHashTable *tallies;     // by their names
  GPtrArray **own_tallies; // for each rank, in the order in which it has named them
  Deputy **deputies;
} host;

static Bytes whole_pages(Bytes bytes) { return (bytes / getpagesize() + 1) * getpagesize(); }

void orders_begin(JobRun *run, int memory, Bytes first_free) {
  host.run = run;
  host.simulation = run->simulation;
  host.directory = &run->simulation->directory;
  host.agent = &run->simulation->agent;
  host.memory = memory;
  host.first_free = whole_pages(first_free);
  host.tallies = g_hash_table_new(g_str_hash, g_str_equal);
  host.own_tallies = g_new0(GPtrArray *, run->simulation->most_ranks);
  host.deputies = g_new0(Deputy *, run->simulation->most_ranks);
  deputies_prepare(&run->port_job);
  fibers_job = run;
}

Deputy *orders_deputy(RankId rank) {
  return host.deputies[rank] != NULL ? host.deputies[rank] : (host.deputies[rank] = deputy_new(rank));
}

void orders_recall_deputy(RankId rank) {
  if (!deputy_stand_down(orders_deputy(rank))) return;
  channel_write_order((Order){.kind = ORDER_REPORT});
  deputy_report(orders_deputy(rank), &channel_line);
}

static Served answer(int number, int64_t value) {
  channel_write_order((Order){ORDER_ANSWER, .number = number, .value = value});
  return SERVED_AND_ANSWERED;
}

void orders_answer_resumption(const Rank *rank) {
  orders_recall_deputy(rank->id);
  answer((int)MIN(spinning_allowance(rank), INT32_MAX), rank->clock);
  channel_write(&rank->sends_ahead, sizeof rank->sends_ahead);
}

static Served park_if(bool parked, const Rank *rank) {
  if (parked) return SERVED_AND_PARKED;
  orders_answer_resumption(rank);
  return SERVED_AND_ANSWERED;
}

static Tally *tally_of(const Rank *rank, Order order) { return host.own_tallies[rank->id]->pdata[order.number - 1]; }

static void name_tally(const Rank *rank) {
  g_autofree char *group = channel_read_text();
  g_autofree char *name = channel_read_text();
  g_autofree char *key = g_strconcat(group, "\n", name, NULL);
  Tally *tally = g_hash_table_lookup(host.tallies, key);
  if (tally == NULL) {
    tally = g_memdup2(&(Tally){g_strdup(group), g_strdup(name), 0}, sizeof(Tally));
    g_hash_table_insert(host.tallies, g_strdup(key), tally);
  }
  if (host.own_tallies[rank->id] == NULL) host.own_tallies[rank->id] = g_ptr_array_new();
  g_ptr_array_add(host.own_tallies[rank->id], tally);
}

// The rank has gone on already, so the time limit must wait for a call in which it asks.
static void enter_without_parking(Rank *rank, Order order) {
  SimTime limit = host.simulation->time_limit;
  host.simulation->time_limit = TIME_NEVER;
  bool parked = rank_enter(rank, tally_of(rank, order), order.site);
  g_assert(!parked);
  host.simulation->time_limit = limit;
}

static Served map_region(uint64_t key) {
  Bytes bytes;
  channel_read(&bytes, sizeof bytes);
  Region *region = directory_hold_region(host.directory, key, bytes);
  if (region->holders == 1) {
    bool has_room = ftruncate(host.memory, host.first_free + whole_pages(bytes)) == 0;
    region->start.number = has_room ? (uint64_t)host.first_free : UINT64_MAX;
    host.first_free += has_room ? whole_pages(bytes) : 0;
  }
  return answer(0, (int64_t)region->start.number);
}

static void unmap_region(uint64_t key) {
  Region region;
  if (directory_release_region(host.directory, key, &region))
    fallocate(host.memory, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)region.start.number,
              whole_pages(region.bytes));
}

static Served send_table(uint64_t key) {
  Payload *table = directory_read_table(host.directory, key);
  answer(0, 0);
  channel_write_payload(table);
  payload_unref(table);
  return SERVED_AND_ANSWERED;
}

static Served send_places(RankId first) {
  answer(0, 0);
  for (RankId rank = first; rank < first + PLACES_PER_ANSWER; rank++) {
    Place place = rank < host.simulation->most_ranks ? machine_place(host.simulation->machine, rank) : (Place){0};
    channel_write(&place, sizeof place);
  }
  return SERVED_AND_ANSWERED;
}

static Served send_machine(void) {
  Smpi3Hardware outline = machine_outline(host.simulation->machine);
  answer(0, 0);
  channel_write(&outline, sizeof outline);
  return SERVED_AND_ANSWERED;
}

static Served serve_name(OrderKind kind) {
  g_autofree char *name = channel_read_text();
  g_autofree char *value = channel_read_text();
  if (kind == ORDER_NAME_PUT) return answer(directory_put_name(host.directory, name, value), 0);
  if (kind == ORDER_NAME_DROP) return answer(directory_drop_name(host.directory, name), 0);
  answer(directory_name(host.directory, name) != NULL, 0);
  if (directory_name(host.directory, name) != NULL) channel_write_text(directory_name(host.directory, name));
  return SERVED_AND_ANSWERED;
}

static SpawnCommand read_command(void) {
  SpawnCommand command;
  channel_read(&command.ranks, sizeof command.ranks);
  command.directory = channel_read_text();
  g_autoptr(GPtrArray) words = g_ptr_array_new();
  do g_ptr_array_add(words, channel_read_text());
  while (g_ptr_array_index(words, words->len - 1) != NULL);
  command.argv = (char **)g_ptr_array_steal(words, NULL);
  return command;
}

static char *why_no_room(const Simulation *simulation, int64_t ranks) {
  int64_t needed = simulation_ranks_alive(simulation) + ranks;
  if (needed <= simulation->universe_size)
    return g_strdup_printf(
        "a run may have %d ranks in all, counting those that have ended; raise simulation.universe_size",
        simulation->most_ranks);
  return g_strdup_printf("the machine has room for %d ranks, and %ld are needed; raise simulation.universe_size",
                         simulation->universe_size, needed);
}

static Served spawn(Order order) {
  g_autofree SpawnCommand *commands = g_new(SpawnCommand, order.number);
  int64_t ranks = 0;
  for (int index = 0; index < order.number; index++) ranks += (commands[index] = read_command()).ranks;
  RankId first = simulation_add_ranks(host.simulation, (int)MIN(ranks, INT32_MAX), *host.agent->clock);
  const char *failure = first != NO_RANK ? children_start(first, commands, order.number, (uint64_t)order.value) : NULL;
  if (failure != NULL) processes_cut_short(host.agent->rank, ENDING_ABORT, 1, host.agent->rank->call_site, failure);
  answer(first, 0);
  if (first != NO_RANK) return SERVED_AND_ANSWERED;
  g_autofree char *reason = why_no_room(host.simulation, ranks);
  channel_write_text(reason);
  return SERVED_AND_ANSWERED;
}

static void warn(const Rank *rank, const void *site) {
  g_autofree char *text = channel_read_text();
  report_warning(host.run->report, rank->id, (CodeSite){channel->stations[rank->id].connected, site}, text);
}

static void record(const Rank *rank, Order order) {
  g_autofree char *text = channel_read_text();
  NOTIFY(host.simulation, recorded, rank->id, order.number, (int32_t)order.value, text);
}

static void report_witnesses(int count) {
  g_autofree char *title = channel_read_text();
  g_autofree Witness *witnesses = g_new(Witness, count);
  channel_read(witnesses, sizeof(Witness) * (size_t)count);
  report_finding(host.run->report, title, witnesses, count);
}

static _Noreturn void report_crash(const Rank *rank, Order order) {
  static char reason[200];
  run_describe_signal(order.number, reason, sizeof reason);
  processes_cut_short(rank, ENDING_CRASH, STATUS_OF_SIGNAL(order.number), order.site, reason);
}

static Served compute(Rank *rank, Order order) {
  Burst burst;
  Work work;
  bool is_measured = order.kind == ORDER_BURST;
  channel_read(is_measured ? (void *)&burst : &work, is_measured ? sizeof burst : sizeof work);
  bool parked = is_measured ? bursts_charge(host.run->bursts, rank, burst) : rank_compute(rank, work);
  return order.number ? park_if(parked, rank) : SERVED;
}

static Nap nap_of(Order order) {
  return (Nap){.longest = order.value, .polls = order.number & NAP_POLLS, .exhausted = order.number & NAP_EXHAUSTED};
}

Served orders_serve(Rank *rank, Order order) {
  switch (order.kind) {
  case ORDER_ENTER: enter_without_parking(rank, order); break;
  case ORDER_LEAVE: rank_leave(rank); break;
  case ORDER_BURST:
  case ORDER_COMPUTE: return compute(rank, order);
  case ORDER_IDLE: rank_idle(rank, order.value); break;
  case ORDER_SPEND: agent_spend(host.agent, order.value); break;
  case ORDER_HEAR_NEWS: rank_sync(rank); break;
  case ORDER_SEND: agent_send(host.agent, channel_read_packet()); break;
  case ORDER_COUNT: agent_count(host.agent, tally_of(rank, order), order.value); break;
  case ORDER_RECORD: record(rank, order); break;
  case ORDER_PUBLISH:
    directory_publish(host.directory, (uint64_t)order.value, channel_read_payload(), order.number);
    break;
  case ORDER_UNMAP: unmap_region((uint64_t)order.value); break;
  case ORDER_WARN: warn(rank, order.site); break;
  case ORDER_FINDING: report_witnesses(order.number); break;
  case ORDER_NAME_TALLY: name_tally(rank); break;
  case ORDER_BRIEF: deputy_read_brief(orders_deputy(rank->id), &channel_line); break;
  case ORDER_ENTER_AND_ASK: return park_if(rank_enter(rank, tally_of(rank, order), order.site), rank);
  case ORDER_CATCH_UP: return park_if(rank_catch_up(rank), rank);
  case ORDER_DEFER: return park_if(deferral_begin(rank, order.value), rank);
  case ORDER_POLL: return park_if(rank_poll(rank), rank);
  case ORDER_WAIT: return park_if(rank_wait(rank), rank);
  case ORDER_NAP: return park_if(spinning_nap(rank, nap_of(order)), rank);
  case ORDER_NOW: return answer(0, *host.agent->clock);
  case ORDER_PLACE: return send_places(order.number);
  case ORDER_MACHINE: return send_machine();
  case ORDER_DISTANCE: return answer(machine_distance(host.simulation->machine, order.number, (RankId)order.value), 0);
  case ORDER_READ_TABLE: return send_table((uint64_t)order.value);
  case ORDER_MAP: return map_region((uint64_t)order.value);
  case ORDER_NAME_PUT:
  case ORDER_NAME_GET:
  case ORDER_NAME_DROP: return serve_name(order.kind);
  case ORDER_SPAWN: return spawn(order);
  case ORDER_ABORT: processes_cut_short(rank, ENDING_ABORT, order.number, order.site, channel_read_text());
  case ORDER_CRASH: report_crash(rank, order);
  case ORDER_REFUSE: run_refuse("%s", channel_read_text());
  default: g_assert_not_reached();
  }
  return SERVED;
}
