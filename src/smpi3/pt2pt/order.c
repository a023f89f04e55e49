// Two counters for each peer in use, and the packets that came too soon.
#include "smpi3/pt2pt/transfer.h"

enum { SENT, ADMITTED };

typedef struct {
  IntMap counters; // by peer
  IntMap held;     // by peer and number
} MessageOrder;

static MessageOrder *message_order(void) { return library_part(PART_MESSAGE_ORDER, sizeof(MessageOrder)); }

uint32_t order_next_number(RankId target) { return int_map_at(&message_order()->counters, target)->pair[SENT]++; }

bool order_has_admitted_own(void) {
  const uint32_t *counts = int_map_at(&message_order()->counters, self->rank)->pair;
  return counts[ADMITTED] == counts[SENT];
}

static int64_t held_key(RankId source, uint32_t number) { return (int64_t)source << 32 | number; }

static Packet *take_held(MessageOrder *order, int64_t key) {
  MapValue *held = int_map_find(&order->held, key);
  if (held == NULL) return NULL;
  Packet *packet = held->pointer;
  int_map_remove(&order->held, key);
  return packet;
}

void order_admit(Packet *packet, uint32_t number, void (*accept)(Packet *packet)) {
  MessageOrder *order = message_order();
  RankId source = packet->message.source;
  for (; packet != NULL; packet = take_held(order, held_key(source, ++number))) {
    uint32_t *admitted = &int_map_at(&order->counters, source)->pair[ADMITTED];
    if (number != *admitted) {
      int_map_at(&order->held, held_key(source, number))->pointer = packet;
      return;
    }
    ++*admitted;
    accept(packet);
  }
}

void order_prefetch(const Library *library, RankId peer, int depth) {
  const MessageOrder *order = library->parts[PART_MESSAGE_ORDER];
  if (depth == 0) __builtin_prefetch(order);
  if (depth == 1 && order != NULL) int_map_prefetch(&order->counters, peer);
}

void order_release(void *part) {
  int_map_clear(&((MessageOrder *)part)->counters);
  map_clear_full(&((MessageOrder *)part)->held, (GDestroyNotify)packet_free);
}
