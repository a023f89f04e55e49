// Moves one matched message between two ranks, eagerly or by rendezvous. Point-to-point calls and the steps of
// collectives are both made of transfers. They deal in payloads, and know nothing of buffers and datatypes.
#ifndef SMPI3_PT2PT_TRANSFER_H
#define SMPI3_PT2PT_TRANSFER_H

#include "smpi3/core/library.h"

typedef enum {
  SEND_ORDERED = 1,     // it must not overtake earlier ordered sends to this rank; unique tags need no order
  SEND_SYNCHRONOUS = 2, // it finishes only once it is matched
  SEND_OFFLOADED = 4,   // offload engines handle all its packets, at both ends
  SEND_BY_KERNEL = 8, // times the GpuKernel. Its data goes at once; a large one finishes when its receive has taken it
  SEND_ON_RAIL = 256, // times the `rail` of the packet that has its data
  SEND_MISSING = 1 << 16, // times the Misses of its call
} SendFlags;

// The caller fills in the first group of fields and keeps the structure in place until `finished`.
// Either callback may run before the call that starts the transfer returns.
typedef struct Send {
  Envelope envelope;
  RankId target;
  SendFlags flags;
  Bytes bytes;
  Payload *(*read)(struct Send *send); // called when the data must leave; passes a reference, or NULL for size only
  void (*finished)(struct Send *send);

  bool cancelled;
  uint8_t answers_due;
  uint32_t number;
} Send;

typedef struct Receive {
  PostedReceive posted; // the caller sets `posted.link.envelope`; a match replaces it with the message's
  // `payload` is lent, and NULL if the message was size-only or empty. `bytes` is all that was sent.
  void (*finished)(struct Receive *receive, Payload *payload, Bytes bytes);

  bool matched;
} Receive;

void transfer_send(Send *send);
void transfer_receive(Receive *receive);

// A message that waits for its receive.
typedef struct {
  UnexpectedMessage unexpected;
  Envelope envelope;
  Bytes bytes;
  Packet *packet;
} Arrival;

// The one that a receive would take, or NULL. Claiming it hides it from all but `transfer_receive_claimed`.
Arrival *transfer_probe(const Envelope *wanted);
void transfer_claim(Arrival *arrival);
void transfer_receive_claimed(Receive *receive, Arrival *arrival);

// Forgets that the message has come, and returns its packet, which can then be handled anew.
Packet *transfer_take_back(Arrival *arrival);

// What a packet of this protocol says, for one who does not handle it.
typedef struct {
  Envelope envelope;
  Bytes bytes;
  uint32_t number;
  bool is_ordered;   // by that number
  bool is_message;   // it seeks a receive
  bool wants_answer; // when it has found one
} TransferNews;

TransferNews transfer_news(Packet *packet);

// As `library_prefetch`.
bool transfer_prefetch(const Library *library, const Packet *packet, int depth);

// Frees the messages that no receive has taken.
void transfer_drop_unexpected(void);

// True if the receive was withdrawn; it then never finishes.
bool transfer_cancel_receive(Receive *receive);
// Asks the target to drop an ordered send. Finished or not, it then finishes once more, with `cancelled` saying how.
void transfer_cancel_send(Send *send);

// ---- Restores the order in which each peer sent its messages, since the network may not keep it.

// The number for the next ordered packet to the target.
uint32_t order_next_number(RankId target);

// Passes the packet to `accept` if its turn has come, and then those that were held behind it. Else holds it.
void order_admit(Packet *packet, uint32_t number, void (*accept)(Packet *packet));

void order_prefetch(const Library *library, RankId peer, int depth);

// Whether all that the rank has sent to itself has come.
bool order_has_admitted_own(void);

#endif
