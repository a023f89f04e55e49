// The half of the port that is the same for fibers and processes: it measures compute and watches for spins.
#include "ranks/common/program.h"

#include "port/sharing.h"
#include "port/tasks.h"
#include "ranks/common/stopwatch.h"
#include "ranks/common/timers.h"
#include "ranks/common/watchdog.h"

#include <glib.h>

enum { MOST_CALLS_WITHOUT_POLL = 64 };

RankSide *here;
ProgramRules program_rules;
_Thread_local bool in_program;
_Thread_local SimTime program_lag;

void program_charge(Burst burst) {
  here->calls_since_poll = MOST_CALLS_WITHOUT_POLL;
  if (burst.time >= program_rules.settings->simulation.shortest_burst) spin_note_work(&here->spin, burst.time);
  core_burst(burst);
}

static void pause_alone(const void *site) {
  in_program = false;
  SimTime time = program_rules.measures ? stopwatch_read() : 0;
  port_lock();
  if (here->was_deferred || (time > 0 && time >= program_rules.shortest_burst))
    program_charge((Burst){time, 1, .end_site = site});
  here->was_deferred = false;
  if (program_rules.defers) forecast_note(&here->forecast, time, site);
}

static void defer_if_long(void) {
  SimTime least = forecast_least(&here->forecast);
  if (least > 0) core_defer(least);
  here->was_deferred = least > 0;
}

static void resume_alone(void) {
  if (program_rules.defers && !port_has_threads) defer_if_long();
  watchdog_bursts++;
  port_unlock();
  if (program_rules.measures) stopwatch_start();
  in_program = true;
}

void program_pause(const void *site) {
  timers_stop();
  if (G_UNLIKELY(program_rules.threads != NULL))
    program_rules.threads->pause(site);
  else
    pause_alone(site);
  timers_settle();
}

bool program_try_pause(const void *site, SimTime *estimate) {
  if (port_has_threads && !core_try_admit(estimate)) return false;
  program_pause(site);
  if (port_has_threads) port_unlock();
  return true;
}

void program_resume(void) {
  if (G_UNLIKELY(program_rules.threads != NULL))
    program_rules.threads->resume();
  else
    resume_alone();
  timers_start();
}

void program_forget(RankSide *side) {
  g_free(side->spin.watch);
  samples_free(side->samples);
  int_map_clear(&side->forecast.bursts);
  for (here = side; side->shared != NULL;) port_unmap_shared(side->shared->key);
}

Handled program_handle(Packet *packet) {
  spin_note_news(&here->spin);
  here->packets_handled++;
  return library_handle(packet);
}

void port_enter(Tally *call, const void *call_site) {
  core_attend();
  program_pause(call_site);
  here->call_site = call_site;
  here->calls_since_poll += here->calls_since_poll < MOST_CALLS_WITHOUT_POLL;
  core_enter(call, call_site);
}

void port_leave(void) {
  if (here->spin.this_call != 0) spin_after_idle_call(&here->spin, here->call_site);
  core_leave();
  program_resume();
}

SimTime port_now(void) { return core_now(); }

SimTime port_read_clock(void) {
  here->spin.this_call |= SPIN_READS_CLOCK;
  return program_now();
}

void port_catch_up(void) { core_catch_up(); }

void port_poll(void) {
  here->calls_since_poll = 0;
  core_poll();
}

void port_poll_if_due(void) {
  if (here->calls_since_poll == MOST_CALLS_WITHOUT_POLL) port_poll();
}

void port_poll_failed(void) {
  here->spin.this_call |= SPIN_POLLS;
  forecast_ignore_call(&here->forecast);
}

void port_wait(void) {
  here->calls_since_poll = 0;
  core_wait();
  spin_reset(&here->spin);
}

void port_send(Packet *packet) {
  if (core_runs_rank()) spin_reset(&here->spin);
  core_send(packet);
}

void *port_map_shared(uint64_t key, Bytes bytes) {
  here->shares_memory = true;
  port_expose_memory();
  void *start = core_map_shared(key, bytes);
  if (start != NULL) here->shared = g_memdup2(&(SharedMemory){key, start, bytes, here->shared}, sizeof(SharedMemory));
  return start;
}

void port_unmap_shared(uint64_t key) {
  SharedMemory **place = &here->shared;
  while (*place != NULL && (*place)->key != key) place = &(*place)->next;
  g_autofree SharedMemory *gone = *place;
  if (gone != NULL) *place = gone->next;
  core_unmap_shared(key, gone != NULL ? gone->start : NULL, gone != NULL ? gone->bytes : 0);
}

void program_warn(const void *site, const char *text) {
  if (!in_program) return;
  program_pause(site);
  core_warn(site, text);
  program_resume();
}

void port_warn(const char *text) { core_warn(here->call_site, text); }

void program_note_time(void) {
  here->calls_since_poll = MOST_CALLS_WITHOUT_POLL;
  spin_reset(&here->spin);
}

void program_heed_time_limit(void) {
  if (program_rules.time_limit > 0 && core_now() > program_rules.time_limit) core_catch_up();
}
