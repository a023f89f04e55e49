// What is done under one lock takes its time one after the other.
#include "ranks/process/threads/crew.h"

#include <glib.h>

enum { LOCK_BITS = 10 };

typedef struct {
  const void *address;
  const Thread *holder;
  SimTime taken_at, free_at;
  SimTime read_until; // a reader holds up only writers
} Lock;

// Locks that were used long ago no longer matter, so a newcomer takes the place of whichever had it.
static Lock *lock_at(const void *address) {
  static Lock locks[1 << LOCK_BITS];
  Lock *lock = &locks[(uintptr_t)address * 0x9E3779B97F4A7C15U >> (64 - LOCK_BITS)];
  if (lock->address != address) *lock = (Lock){.address = address};
  return lock;
}

void thread_await_lock(const void *address) {
  thread_queue(false);
  crew_lock();
  const Thread *holder = lock_at(address)->holder;
  crew_unlock();
  thread_wait(address, NULL, holder != NULL && holder != own_thread);
}

// To wait at a lock does not begin a new stretch, or a lock that is in demand would leave no slack.
static void wait_until(SimTime time) {
  SimTime woken_at = own_thread->woken_at;
  thread_raise(own_thread, time);
  own_thread->woken_at = woken_at;
}

void thread_share_lock(const void *address) {
  crew_lock();
  own_thread->state = THREAD_STOPPED;
  wait_until(lock_at(address)->free_at);
  crew_unlock();
}

void thread_hold_lock(const void *address) {
  crew_lock();
  Lock *lock = lock_at(address);
  own_thread->state = THREAD_STOPPED;
  if (lock->holder != own_thread) {
    wait_until(MAX(lock->free_at, lock->read_until));
    lock->holder = own_thread;
    lock->taken_at = own_thread->clock;
  }
  crew_unlock();
}

// Threads come out of order by up to their slack, and one that comes late must not wait for a holder that it was in
// truth ahead of. So a hold is booked that much earlier, where the lock was free then.
void thread_release_lock(const void *address) {
  crew_lock();
  Lock *lock = lock_at(address);
  if (lock->holder == own_thread)
    lock->free_at = MAX(lock->free_at, lock->taken_at - thread_slack()) + own_thread->clock - lock->taken_at;
  else
    lock->read_until = MAX(lock->read_until, own_thread->clock - thread_slack());
  lock->holder = NULL;
  crew_unlock();
  thread_wake(address);
}
