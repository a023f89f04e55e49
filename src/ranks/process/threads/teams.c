// Passes the threads' clocks along a region's fork, barriers and join.
#include "ranks/process/threads/teams.h"

#include "ranks/process/link.h"
#include "ranks/process/threads/crew.h"

#include <glib.h>

static _Thread_local Member member __attribute__((tls_model("initial-exec")));

// What threads wait for between regions.
static const char pool;

// Once there have been tasks, a thread must not reach a barrier early and take those that others would have had.
static atomic_bool has_seen_tasks;

// A region in a callback of MPI's is part of that call.
static bool is_followed(void) { return own_thread != NULL && crew.mode != CREW_OFF && library_holds == 0; }

// Word of a fork or an arrival spreads through a binary tree.
static SimTime tree_time(const Team *team) {
  return team->size > 1 ? crew.hop * g_bit_storage((gulong)team->size - 1) : 0;
}

static void set_member(Member next) {
  member = next;
  own_role = next.team != NULL ? ROLE_MEMBER : ROLE_PLAIN;
}

static void go_on_after(SimTime time, SimTime cost) {
  crew_lock();
  thread_raise(own_thread, time);
  own_thread->state = THREAD_STOPPED;
  own_thread->woken_at = own_thread->clock;
  crew_unlock();
  thread_spend(cost);
  thread_go_on(0);
}

void team_fork(Team *team) {
  *team = (Team){.outer = member};
  if (thread_stop()) {
    team->began = own_thread->clock;
    thread_wake(&pool);
  }
  set_member((Member){.team = team});
  own_role = ROLE_FORKING;
}

void team_begin(Team *team, int size) {
  set_member((Member){.team = team});
  team->size = size;
  if (!is_followed()) return;
  thread_stop();
  go_on_after(team->began, tree_time(team));
}

static SimTime *barrier_end(void) { return &member.team->barrier_ends[member.barriers % 2]; }

bool team_arrive(void) {
  Team *team = member.team;
  if (team == NULL || !thread_stop()) return false;
  if (has_seen_tasks) thread_queue(false);
  crew_lock();
  *barrier_end() = MAX(*barrier_end(), own_thread->clock);
  bool is_last = ++team->arrived == team->size, has_tasks = team->has_tasks;
  if (is_last) team->arrived = 0;
  if (is_last && !has_tasks) thread_raise(own_thread, *barrier_end());
  crew_unlock();
  if (is_last) thread_wake(team);
  thread_wait(team, NULL, !is_last && !has_tasks);
  return true;
}

void team_leave_barrier(void) {
  thread_stop();
  go_on_after(*barrier_end(), 2 * tree_time(member.team));
  member.barriers++;
}

static void send_to_pool(const Team *team) {
  crew_lock();
  for (Thread *thread = crew.threads; thread != NULL; thread = thread->next) {
    if (thread->awaited[0] != team || (thread->state != THREAD_WAITING && thread->state != THREAD_STIRRED)) continue;
    thread_set_busy(thread, false);
    thread->state = THREAD_WAITING;
    thread->awaited[0] = &pool;
  }
  crew_unlock();
}

void team_join(Team *team) {
  if (is_followed()) thread_stop();
  set_member(team->outer);
  if (!is_followed()) return;
  send_to_pool(team);
  own_thread->stopped_at = 0;
  go_on_after(MAX(team->barrier_ends[0], team->barrier_ends[1]), tree_time(team));
}

// The thread that is free first must ask first. It may have to wait for another that sets the loop up.
bool team_ask_for_work(void) {
  if (!thread_stop()) return false;
  if (member.team != NULL && member.team->size > 1) thread_spend(crew.hop);
  thread_queue(false);
  thread_wait(NULL, NULL, false);
  return true;
}

// ---- Tasks

// Idle members may be woken by whatever the runtime does next.
static void wait_in_runtime(void) {
  thread_queue(false);
  thread_wake(member.team);
  thread_wait(member.team, NULL, false);
}

bool team_enter_runtime(bool makes_tasks) {
  if (member.team == NULL || !thread_stop()) return false;
  if (makes_tasks && member.team->size > 1) {
    if (!member.team->has_tasks) has_seen_tasks = member.team->has_tasks = true;
    thread_spend(crew.hop);
  }
  wait_in_runtime();
  return true;
}

void team_leave_runtime(void) { team_begin_task(); }

bool team_begin_task(void) {
  if (member.team == NULL || !is_followed() || own_thread->is_outside) return false;
  thread_go_on(0);
  return true;
}

void team_end_task(bool returns_to_runtime) {
  if (member.team == NULL || !thread_stop()) return;
  crew_lock();
  *barrier_end() = MAX(*barrier_end(), own_thread->clock);
  crew_unlock();
  wait_in_runtime();
  if (!returns_to_runtime) thread_go_on(0);
}

const void *team_order(void) { return member.team != NULL ? (const void *)&member.team->size : &member; }
