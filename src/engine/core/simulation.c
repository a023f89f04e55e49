// Runs the events, and works out how the run ended.
#include "engine/core/simulation.h"

#include "engine/core/spinning.h"

// A spawned rank that has ended gives up its seat, but not its number.
enum { MOST_SUCCESSORS = 65536, STATUS_STUCK = 3 };

static void on_arrival(void *simulation, Message *message) { agent_deliver(simulation, (Packet *)message); }

static void on_served(void *simulation, RankId rank, SimTime rest) {
  rank_finish_work(&((Simulation *)simulation)->ranks[rank], rest);
}

Simulation *simulation_new(const Job *job, const Platform *platform, const RankDriver *driver, int universe_size,
                           GError **error) {
  Simulation *simulation = g_new(Simulation, 1);
  int spare = universe_size - job->ranks, successors = spare > 0 ? MOST_SUCCESSORS : 0;
  Machine *machine = machine_new(platform,
                                 &(MachineJob){universe_size, job->ranks_per_node, on_arrival, simulation,
                                               job->threads_per_rank, job->seats, spare, successors},
                                 error);
  if (machine == NULL) {
    g_free(simulation);
    return NULL;
  }
  const Settings *settings = machine->hardware.settings;
  machine->memory->done = on_served;
  machine->memory->listener = simulation;
  Arena *arena = machine->hardware.arena;
  *simulation = (Simulation){
      .driver = driver,
      .settings = settings,
      .machine = machine,
      .events = machine->hardware.events,
      .arena = arena,
      .ranks = ARENA_NEW(arena, Rank, universe_size + successors),
      .most_ranks = universe_size + successors,
      .universe_size = universe_size,
      .rank_count = job->ranks,
      .has_agents = settings->mpi.progress != PROGRESS_POLLING || settings->nic.offload != NIC_OFFLOAD_NONE ||
                    settings->nic.matching == MATCHING_ON_NIC,
      .has_doubts = has_known_error(settings),
      .error = error_factors(settings),
      .time_limit = job->time_limit > 0 ? MIN(job->time_limit, TIME_HORIZON - 1) : TIME_HORIZON - 1,
      .directory = directory_new(arena),
      .first_failure.time = TIME_NEVER,
      .worker_count = 1,
  };
  return simulation;
}

void simulation_free(Simulation *simulation) {
  for (Rank *rank = simulation->ranks; rank < simulation->ranks + simulation->rank_count; rank++)
    while (rank->inbox.count > 0) packet_free(inbox_take(&rank->inbox));
  machine_free(simulation->machine);
  g_free(simulation);
}

void simulation_observe(Simulation *simulation, Observer *observer) {
  Observers *observers = &simulation->observers;
  g_assert(observers->count < MOST_OBSERVERS);
  observer->simulation = simulation;
  observers->by_number[observer->number = observers->count++] = observer;
  void (*callbacks[CALLBACKS])(void);
  memcpy(callbacks, observer, sizeof callbacks);
  for (int callback = 0; callback < CALLBACKS; callback++) {
    if (callbacks[callback] == NULL) continue;
    Observer **list = observers->by_callback[callback];
    memmove(list + 1, list, MOST_OBSERVERS * sizeof(Observer *));
    list[0] = observer;
  }
}

int tally_next_number(void) {
  static int numbered;
  return ++numbered;
}

static void start_rank(Simulation *simulation, RankId id, SimTime time) {
  simulation->ranks[id] =
      (Rank){.simulation = simulation, .id = id, .node = simulation->machine->nodes->seats[id].node};
  simulation->ranks_held++;
  rank_start(&simulation->ranks[id], time);
}

void simulation_start(Simulation *simulation) {
  for (RankId id = 0; id < simulation->rank_count; id++)
    if (simulation_holds(simulation, id)) start_rank(simulation, id, 0);
}

RankId simulation_add_ranks(Simulation *simulation, int count, SimTime time) {
  if (count > simulation->universe_size - simulation_ranks_alive(simulation) ||
      count > simulation->most_ranks - simulation->rank_count)
    return NO_RANK;
  for (int added = 0; added < count; added++) start_rank(simulation, simulation->rank_count++, time);
  return simulation->rank_count - count;
}

Outcome simulation_cut_short(const Rank *rank, Ending ending, int exit_status, const char *reason) {
  return (Outcome){.ending = ending,
                   .exit_status = exit_status,
                   .simulated_time = time_later(rank->clock, simulation_now(rank->simulation)),
                   .skipped_time = rank->simulation->skipped_time,
                   .culprit = rank->id,
                   .site = rank_site(rank),
                   .reason = reason};
}

static StuckRank describe_stuck(const Rank *rank) {
  return (StuckRank){.rank = rank->id,
                     .call = rank->call != NULL ? rank->call->name : NULL,
                     .site = rank_site(rank),
                     .blocked = rank->state == RANK_WAITING,
                     .wait.peer = NO_RANK};
}

// Lists the ranks that have not ended.
static Outcome outcome_so_far(const Simulation *simulation, Ending ending, int exit_status) {
  Outcome outcome = {.ending = ending,
                     .exit_status = exit_status,
                     .simulated_time = simulation->end_time,
                     .skipped_time = simulation->skipped_time,
                     .culprit = NO_RANK,
                     .stuck = ARENA_NEW(simulation->arena, StuckRank, simulation_ranks_alive(simulation))};
  for (const Rank *rank = simulation->ranks; rank < simulation->ranks + simulation->rank_count; rank++) {
    if (rank->simulation == NULL || rank->state == RANK_ENDED) continue;
    outcome.stuck[outcome.stuck_count++] = describe_stuck(rank);
    outcome.simulated_time = time_later(outcome.simulated_time, rank->clock);
  }
  return outcome;
}

Outcome simulation_outcome(const Simulation *simulation, bool has_events) {
  if (simulation_ranks_alive(simulation) == 0)
    return outcome_so_far(simulation, ENDING_FINISHED, simulation->exit_status);
  Outcome outcome = outcome_so_far(simulation, ENDING_DEADLOCK, STATUS_STUCK);
  for (StuckRank *stuck = outcome.stuck; stuck < outcome.stuck + outcome.stuck_count; stuck++) {
    Rank *rank = &simulation->ranks[stuck->rank];
    if (stuck->blocked) simulation->driver->describe_wait(rank, &stuck->wait);
    if (rank->state == RANK_SPINNING) outcome.ending = ENDING_LIVELOCK;
  }
  if (has_events) {
    outcome.ending = ENDING_TIME_LIMIT;
    outcome.simulated_time = simulation->time_limit;
  }
  return outcome;
}

// The ranks are not asked what they wait for: a terminal's signal has reached them too.
Outcome simulation_interrupted(const Simulation *simulation) {
  Outcome outcome = outcome_so_far(simulation, ENDING_INTERRUPTED, STATUS_OF_SIGNAL(simulation->interruption));
  outcome.signal = simulation->interruption;
  outcome.simulated_time = time_later(outcome.simulated_time, simulation_now(simulation));
  return outcome;
}

// Returns whether there are more.
static bool run_some_events(Simulation *simulation) {
  int at_once = simulation->limit_may_fall ? 1 : EVENTS_PER_TICK;
  for (int fired = 0; fired < EVENTS_PER_TICK; fired += at_once)
    if (!events_run(simulation->events, simulation->time_limit, at_once)) return false;
  return true;
}

Outcome simulation_run(Simulation *simulation, void (*tick)(void *data), void *data) {
  simulation_start(simulation);
  while (simulation->interruption == 0) {
    if (run_some_events(simulation)) {
      tick(data);
      continue;
    }
    bool has_events = events_next_time(simulation->events) != TIME_NEVER;
    if (has_events || !spinning_run_on(simulation, spinning_sleepers(simulation), simulation_now(simulation)))
      return simulation_outcome(simulation, has_events);
  }
  return simulation_interrupted(simulation);
}
