// The port: how the MPI library spends time and sends packets. Fibers and processes each implement it.
// The headers beside this one hold the little else that the library may ask of the simulator.
//
// Library code runs either in an MPI call, on the rank's core, or in `library_handle`, on behalf of whichever agent
// the hardware gave the packet to. A handler never blocks. Time spent and packets sent are charged to whoever runs.
#ifndef SMPI3_PORT_PORT_H
#define SMPI3_PORT_PORT_H

#include "models/place.h"
#include "models/platform/settings.h"
#include "port/notes.h"
#include "port/packet.h"

// What is the same for all ranks of a process.
typedef struct {
  const Settings *settings;
  RankId world_first; // MPI_COMM_WORLD is `world_size` ranks from this one on
  int world_size;
  int universe_size;   // how many ranks the machine has room for
  int appnum;          // which of its world's programs the rank runs
  uint64_t parent_key; // what its parents gave to `port_spawn`, or 0
  bool check;          // the user asked for the correctness mode
  int64_t check_seed;  // above 0 if that mode is to explore what MPI allows
  bool size_only;      // no buffer of the program may be read or written
  bool folded;         // the program's large buffers share their pages, so large messages need carry no data
  bool records;        // a trace of the calls is wanted
  bool lists_bursts;   // even the shortest are wanted, for a profile
  bool defers;         // long bursts may be run later, while other workers run theirs
  bool repeats;        // the run is compared with others
} PortJob;

// ---- Down: the library calls these.

// These bracket an outermost MPI call. Entering charges the compute since the last call, and the call's own cost.
void port_enter(Tally *call, const void *call_site);
void port_leave(void);

SimTime port_now(void);
// The same, for the program to see. A loop that does this may end at any time, so it is fast-forwarded only in steps.
SimTime port_read_clock(void);
void port_spend(SimTime cost);

// A rank's clock runs ahead of the engine's. It must catch up before it reads or changes what another agent can see.
// `port_sync` does so where a progress agent or an offload engine exists; `port_catch_up` always, as windows need.
void port_sync(void);
void port_catch_up(void);

// Catches up, and handles the packets that have arrived.
void port_poll(void);
// The same, for a call that need not wait: only if the rank has computed, or made many calls, since it last did.
void port_poll_if_due(void);
// Says that a testing call found nothing, which lets the port fast-forward a loop that does nothing else.
void port_poll_failed(void);
// Handles packets until a handler answers HANDLED_WAKE.
void port_wait(void);

// Gives the packet away.
void port_send(Packet *packet);

Place port_place(RankId rank);
// As in models/machine/outline.h.
struct Smpi3Hardware port_machine(void);
int port_distance(RankId one, RankId other);

// ---- Up: the library defines these.

typedef struct Library Library;

typedef enum {
  HANDLED,           // the library now owns the packet
  HANDLED_WAKE,      // and what the rank waits for has happened
  HANDLE_IN_SOFTWARE // the NIC cannot serve it after all: the engine keeps it for the rank's software
} Handled;

// What a blocked rank waits for. Ranks with the same text are reported together, so the text leaves out the peer.
typedef struct {
  char what[200]; // "a message with tag 7 on MPI_COMM_WORLD"
  RankId peer;    // or NO_RANK
} WaitReport;

// The rank that the functions below, and every MPI call, act on. The port switches it.
extern Library *self;

// Before any rank of the job runs. NULL, or why the settings are wrong.
char *library_prepare(const PortJob *job);
Library *library_new(RankId rank);
// After the run, and while its packets may still be freed: first for each rank, then once. Neither calls the port.
void library_free(Library *library);
void library_conclude(void);
Handled library_handle(Packet *packet);
// Fetches into the host's caches what a rank will need for the packet, which may be NULL. Each depth from 0 on reads
// what the last has fetched. Returns whether the packet is a message of the program, which needs the most.
bool library_prefetch(const Library *library, const Packet *packet, int depth);
void library_describe_wait(WaitReport *report);
// Whether the rank is between MPI_Init and MPI_Finalize, or has a session open.
bool library_is_active(void);

#endif
