// What ranks send each other. Packets are made and recycled on either side of the port.
#ifndef SMPI3_PORT_PACKET_H
#define SMPI3_PORT_PACKET_H

#include "base/payload.h"
#include "base/pool.h"
#include "models/message.h"

// The part of the library that handles a packet.
typedef enum {
  PROTOCOL_TRANSFER,
  PROTOCOL_SCHEDULE,
  PROTOCOL_WINDOW,
  PROTOCOL_FILE,
  PROTOCOL_CHECK,
  PROTOCOL_DYNAMIC,
  PROTOCOL_OFFLOAD,
  PROTOCOL_PARTITIONED,
  PROTOCOL_COUNT
} Protocol;

enum { PACKET_HEADER_WORDS = 7 };

// The sender sets `message.target`, `.bytes`, `.service` and `.address`. `bytes` is what is timed, whatever the
// payload holds. A pointer in the header means something only to the rank that put it there.
typedef struct {
  Message message;
  Payload *payload; // the packet's own reference, or NULL
  Margins margins;  // the engine's: of when it was sent
  uint64_t header[PACKET_HEADER_WORDS];
} Packet;

extern Pool packet_pool;

// It has no payload, and its header is unset.
static inline Packet *packet_new(Protocol protocol, RankId target, Service service, Bytes bytes) {
  Packet *packet = pool_take(&packet_pool);
  packet->message.target = target;
  packet->message.bytes = bytes;
  packet->message.address = 0;
  packet->message.service = (uint8_t)service;
  packet->payload = NULL;
  packet->message.protocol = (uint8_t)protocol;
  packet->message.kernel = KERNEL_NONE;
  packet->message.is_echo = false;
  packet->message.misses = 0;
  packet->message.rail = 0;
  return packet;
}

static inline void packet_free(Packet *packet) {
  payload_unref(packet->payload);
  pool_give(&packet_pool, packet);
}

// The header as a protocol's own structure, which must fit.
#define PACKET_HEADER(packet, Type)                                                                                    \
  ((Type *)(void *)((packet)->header + 0 * sizeof(char[sizeof(Type) <= sizeof((packet)->header) ? 1 : -1])))

#endif
