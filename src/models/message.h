// What the hardware models see of a packet: sizes, places and who is to handle it, never its contents.
#ifndef SMPI3_MODELS_MESSAGE_H
#define SMPI3_MODELS_MESSAGE_H

#include "base/events.h"

// Who handles a packet at its target. Only software pays for each byte that it sends or receives.
typedef enum {
  SERVICE_SOFTWARE,  // the MPI library: the rank's own core inside a call, or else its progress agent
  SERVICE_RDMA,      // the NIC, which reads or writes memory
  SERVICE_ATOMIC,    // an atomic unit of the NIC, chosen by `address`
  SERVICE_TRIGGERED, // the NIC's offload engine, which runs a step of a schedule
  SERVICE_MATCHING,  // the same engine, which matches a message that software sent; inside a node, software
  SERVICE_SWITCH,    // the switches that reduce, which the engine gathers
  SERVICE_STORAGE,   // nobody: it returns to its sender when the file system has moved `bytes`
  SERVICE_CHECK,     // the correctness mode, which costs nothing and takes no time
  SERVICES
} Service;

// What sends a message from a GPU, if the MPI library does not: a kernel that streams a collective's data over all its
// channels, or one that is made of sends and receives.
typedef enum { KERNEL_NONE, KERNEL_OF_CHANNELS, KERNEL_OF_SENDS } GpuKernel;

typedef struct Message {
  union {
    Event event;          // the models', from sending to arrival
    struct Message *next; // for whoever holds it at other times
  };
  RankId source, target;
  Bytes bytes;
  uint32_t address; // the low bits of the offset that an atomic operation touches; the requests of a file access
  uint8_t service;
  uint8_t protocol : 6; // the library's own
  uint8_t kernel : 2;
  uint8_t from_nic : 1;  // a NIC sent it in answer to another, so it does not cross the host bus first
  uint8_t is_echo : 1;   // the target's NIC sends it back for its source's software, even if that rank has ended
  uint8_t misses : 6;    // of the collective that it is a step of
  uint8_t rail;          // 0 for its ranks' own NICs, or 1 more than the NIC that it uses in both nodes
  const struct Leg *leg; // of its way, that it comes to next
  // The engine's.
  SimTime sent;
  union {
    struct {
      float from, until;
    } overdue; // until it arrives: how long before it was sent its cause lay with nobody to handle it
    SimTime arrived;
  };
} Message;

#endif
