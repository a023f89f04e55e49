// A rank that is a process, and its line to the launcher.
#ifndef SMPI3_RANKS_PROCESS_LINK_H
#define SMPI3_RANKS_PROCESS_LINK_H

#include "ranks/channel/channel.h"
#include "ranks/common/program.h"

typedef struct {
  Station *station; // NULL until it is connected
  int memory;       // the file behind the channel and the shared regions
  bool in_handler, is_forked, has_ended;
  bool has_deputy;   // while it is parked in a wait or a poll
  bool reads_report; // and what its handlers spend is only added up here
  SimTime spent;
  atomic_bool awaits_turn;
  atomic_int timed_waiters; // threads that will soon go on by themselves
  // The engine's view of the core's clock, while the rank can follow it.
  bool knows_clock;
  SimTime clock;
  // Since the last answer. They tell when entering a call might park the rank.
  int sends_ahead, calls_ahead;
  bool has_computed;
} Link;

extern Link link_state;

// Whether this thread has the simulated clocks.
extern _Thread_local bool is_rank_thread __attribute__((tls_model("initial-exec")));

// How many times this thread has taken the library's lock.
extern _Thread_local int library_holds __attribute__((tls_model("initial-exec")));

// Whether a thread sleeps, and not for the launcher. It may then be waiting for the caller.
bool link_is_stuck(pid_t task);

// The same for the thread that holds the library's lock, if one does.
bool link_library_is_stuck(void);

// Makes the process a rank, and waits for its first turn.
void link_connect(void);

// Serves the launcher's orders until it answers. The second first passes it the turn.
Order link_serve(void);
Order link_await_answer(void);

// The same after an order that may park the rank. Returns the answer's number.
int link_await_resumption(void);

static inline int link_park(Order order) {
  channel_write_order(order);
  return link_await_resumption();
}

// For ORDER_WAIT and ORDER_POLL.
void link_park_with_deputy(OrderKind kind);

#endif
