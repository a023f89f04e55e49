// The protocols of one message.
//
//   eager        EAGER ->                   and <- FIN, if the send is synchronous
//                and a FIN that the target's NIC echoes as a receipt, if it is above mpi.buffered_limit
//   rendezvous   RTS ->  <- CTS  DATA ->
//
// With RDMA the sender's NIC answers CTS, and the receiver's NIC takes DATA and sends FIN, so neither core is needed
// between the match and the completion. Without it, each step waits for software.
#include "smpi3/pt2pt/transfer.h"

#include "smpi3/tools/tools.h"

typedef enum { EAGER, RTS, CTS, DATA, DATA_STORED, FIN, CANCEL, CANCELLED } Kind;

typedef struct {
  Envelope envelope;
  Bytes bytes;
  Send *send;
  union {
    Receive *receive;
    uint32_t number_to_cancel;
  };
  uint32_t number;
  uint8_t kind, flags;
} Header;

static Pool arrivals = POOL_OF(Arrival);

static Header *header_of(Packet *packet) { return PACKET_HEADER(packet, Header); }
static Service control_service(SendFlags flags) {
  return flags & SEND_OFFLOADED ? SERVICE_TRIGGERED : SERVICE_SOFTWARE;
}

static Service data_service(SendFlags flags) {
  return !(flags & SEND_OFFLOADED) && settings()->nic.rdma ? SERVICE_RDMA : control_service(flags);
}

// A packet back to where `cause` came from, about the same message.
static Packet *answer_to(Packet *cause, Kind kind, Service service) {
  Packet *packet = packet_new(PROTOCOL_TRANSFER, cause->message.source, service, 0);
  *header_of(packet) = *header_of(cause);
  header_of(packet)->kind = (uint8_t)kind;
  return packet;
}

static void answer(Packet *cause, Kind kind) {
  port_send(answer_to(cause, kind, control_service(header_of(cause)->flags)));
}

static void count_answer(Send *send) {
  if (--send->answers_due == 0) send->finished(send);
}

// ---- The sender

// A NIC that matches takes what a receive may be waiting for, but leaves the steps of a collective to their schedule.
static Service first_service(SendFlags flags, bool eager) {
  bool by_nic =
      settings()->nic.matching == MATCHING_ON_NIC && !(flags & SEND_OFFLOADED) && (flags & SEND_ORDERED || !eager);
  return by_nic ? SERVICE_MATCHING : control_service(flags);
}

static void mark_data(Message *message, SendFlags flags) {
  message->rail = (uint8_t)(flags / SEND_ON_RAIL);
  message->misses = flags / SEND_MISSING & ALL_MISSES;
}

static bool is_in_node(const Send *send) { return port_place(send->target).node == port_place(self->rank).node; }

static bool is_eager(const Send *send) {
  bool between_nodes = send->bytes <= settings()->mpi.eager_limit;
  if (G_LIKELY(between_nodes == (send->bytes <= eager_limit_in_node(settings())))) return between_nodes;
  bool by_cores = !(send->flags & SEND_OFFLOADED) && settings()->placement.buffers == BUFFERS_ON_HOST;
  return by_cores && is_in_node(send) ? !between_nodes : between_nodes;
}

// The NIC reads such a message where it lies, and may have to again until the other NIC has all of it.
static bool needs_receipt(const Send *send) {
  Bytes limit = settings()->mpi.buffered_limit;
  return G_UNLIKELY(limit > 0) && send->bytes > limit && send->answers_due == 0 && settings()->nic.rdma &&
         !(send->flags & SEND_OFFLOADED) && send->flags % SEND_ON_RAIL / SEND_BY_KERNEL == KERNEL_NONE &&
         !is_in_node(send);
}

static void ask_for_receipt(Send *send) {
  Packet *packet = packet_new(PROTOCOL_TRANSFER, send->target, SERVICE_RDMA, 0);
  *header_of(packet) = (Header){.envelope = send->envelope, .send = send, .kind = FIN};
  packet->message.is_echo = true;
  send->answers_due++;
  port_send(packet);
}

void transfer_send(Send *send) {
  bool eager = is_eager(send);
  if (send->flags & SEND_ORDERED) note_size(send->bytes);
  GpuKernel kernel = send->flags % SEND_ON_RAIL / SEND_BY_KERNEL;
  if (!eager && kernel != KERNEL_NONE) {
    eager = true;
    send->flags |= SEND_SYNCHRONOUS;
  }
  Packet *packet =
      packet_new(PROTOCOL_TRANSFER, send->target, first_service(send->flags, eager), eager ? send->bytes : 0);
  packet->message.kernel = kernel;
  if (eager) mark_data(&packet->message, send->flags);
  send->cancelled = false;
  send->answers_due = !eager || send->flags & SEND_SYNCHRONOUS;
  send->number = send->flags & SEND_ORDERED ? order_next_number(send->target) : 0;
  *header_of(packet) = (Header){.envelope = send->envelope,
                                .bytes = send->bytes,
                                .send = send,
                                .number = send->number,
                                .kind = eager ? EAGER : RTS,
                                .flags = (uint8_t)send->flags};
  if (eager) packet->payload = send->read(send);
  port_send(packet);
  if (needs_receipt(send)) ask_for_receipt(send);
  if (send->answers_due == 0) send->finished(send);
}

static void on_cts(Packet *cts) {
  Send *send = header_of(cts)->send;
  Service service = data_service(send->flags);
  Packet *data = answer_to(cts, DATA, service);
  data->message.bytes = send->bytes;
  mark_data(&data->message, send->flags);
  data->payload = send->read(send);
  port_send(data);
  if (service == SERVICE_SOFTWARE) count_answer(send);
}

// ---- The receiver

// From the first cancellation that a rank meets, it also files its ordered arrivals by sender and number.
static bool may_be_sought(const Arrival *arrival) {
  return self->parts[PART_CANCELLABLE] != NULL && header_of(arrival->packet)->flags & SEND_ORDERED;
}

static int64_t key_for(RankId source, uint32_t number) { return (int64_t)source << 32 | number; }

static int64_t key_of(const Arrival *arrival) {
  return key_for(arrival->packet->message.source, header_of(arrival->packet)->number);
}

static void file_for_cancelling(Arrival *arrival) {
  if (may_be_sought(arrival)) int_map_at(self->parts[PART_CANCELLABLE], key_of(arrival))->pointer = arrival;
}

static void match(Receive *receive, Packet *packet) {
  Header *header = header_of(packet);
  receive->matched = true;
  receive->posted.link.envelope = header->envelope;
  events_raise(EVENT_MATCHED, &header->envelope, header->bytes);
  if (header->kind == RTS) {
    header->receive = receive;
    port_send(answer_to(packet, CTS, data_service(header->flags)));
  } else {
    if (header->flags & SEND_SYNCHRONOUS) answer(packet, FIN);
    receive->finished(receive, packet->payload, header->bytes);
  }
  packet_free(packet);
}

Arrival *transfer_probe(const Envelope *wanted) { return (Arrival *)matching_find_message(&self->matching, wanted); }

void transfer_claim(Arrival *arrival) {
  matching_drop(&self->matching, &arrival->unexpected);
  events_raise(EVENT_DEQUEUED, &arrival->envelope, arrival->bytes);
  if (may_be_sought(arrival)) int_map_remove(self->parts[PART_CANCELLABLE], key_of(arrival));
}

void transfer_receive_claimed(Receive *receive, Arrival *arrival) {
  Packet *packet = arrival->packet;
  pool_give(&arrivals, arrival);
  match(receive, packet);
}

void transfer_receive(Receive *receive) {
  Arrival *arrival = transfer_probe(&receive->posted.link.envelope);
  if (arrival == NULL) {
    receive->matched = false;
    matching_post(&self->matching, &receive->posted);
    return;
  }
  transfer_claim(arrival);
  transfer_receive_claimed(receive, arrival);
}

bool transfer_cancel_receive(Receive *receive) {
  if (receive->matched) return false;
  matching_unpost(&self->matching, &receive->posted);
  receive->matched = true;
  return true;
}

static void keep(Packet *packet) {
  Arrival *arrival = pool_take(&arrivals);
  arrival->envelope = header_of(packet)->envelope;
  arrival->bytes = header_of(packet)->bytes;
  arrival->packet = packet;
  matching_keep(&self->matching, &arrival->unexpected, &arrival->envelope);
  events_raise(EVENT_ENQUEUED, &arrival->envelope, arrival->bytes);
  file_for_cancelling(arrival);
}

Packet *transfer_take_back(Arrival *arrival) {
  Packet *packet = arrival->packet;
  transfer_claim(arrival);
  pool_give(&arrivals, arrival);
  return packet;
}

static void drop(Arrival *arrival) { packet_free(transfer_take_back(arrival)); }

void transfer_drop_unexpected(void) {
  while (self->matching.oldest != NULL) drop((Arrival *)self->matching.oldest);
}

// ---- Cancelling a send

// False if a receive or a matching probe has taken the message.
static bool drop_arrival(RankId source, uint32_t number) {
  bool is_first = self->parts[PART_CANCELLABLE] == NULL;
  const IntMap *cancellable = library_part(PART_CANCELLABLE, sizeof(IntMap));
  for (UnexpectedMessage *unexpected = self->matching.oldest; is_first && unexpected != NULL;
       unexpected = unexpected->younger)
    file_for_cancelling((Arrival *)unexpected);
  const MapValue *found = int_map_find(cancellable, key_for(source, number));
  if (found == NULL) return false;
  drop(found->pointer);
  return true;
}

static void on_cancel(Packet *cancel) {
  answer(cancel, drop_arrival(cancel->message.source, header_of(cancel)->number_to_cancel) ? CANCELLED : FIN);
  packet_free(cancel);
}

// The message is gone, so any answer that it would have brought is no longer due.
static void on_cancelled(Send *send) {
  send->cancelled = true;
  if (!is_eager(send) || send->flags & SEND_SYNCHRONOUS) send->answers_due--;
  count_answer(send);
}

static bool own_messages_have_come(void *unused) { return (void)unused, order_has_admitted_own(); }

static void describe_own_messages(G_GNUC_UNUSED void *unused, WaitReport *report) {
  wait_report(report, self->rank, "its messages to itself");
}

// Programs take the first look after this for the verdict, as they can under MPICH.
static void cancel_own(Send *send) {
  progress_until(&(Wait){own_messages_have_come, describe_own_messages, NULL});
  port_sync();
  (drop_arrival(self->rank, send->number) ? on_cancelled : count_answer)(send);
}

void transfer_cancel_send(Send *send) {
  if (send->cancelled) return;
  send->answers_due++;
  if (send->target == self->rank) {
    cancel_own(send);
    return;
  }
  Packet *packet = packet_new(PROTOCOL_TRANSFER, send->target, SERVICE_SOFTWARE, 0);
  *header_of(packet) = (Header){.send = send,
                                .number_to_cancel = send->number,
                                .number = order_next_number(send->target),
                                .kind = CANCEL,
                                .flags = SEND_ORDERED};
  port_send(packet);
}

// ---- Packets

static void accept_in_turn(Packet *packet) {
  if (header_of(packet)->kind == CANCEL) {
    on_cancel(packet);
    return;
  }
  Receive *receive = (Receive *)matching_take_receive(&self->matching, &header_of(packet)->envelope);
  if (receive != NULL)
    match(receive, packet);
  else
    keep(packet);
}

static Handled on_envelope(Packet *packet) {
  if (header_of(packet)->flags & SEND_ORDERED)
    order_admit(packet, header_of(packet)->number, accept_in_turn);
  else
    accept_in_turn(packet);
  return HANDLED;
}

// The NIC has stored the data. What follows from that is for software, which pays for no bytes.
static Handled on_data_by_rdma(Packet *packet) {
  answer(packet, FIN);
  header_of(packet)->kind = DATA_STORED;
  packet->message.bytes = 0;
  return HANDLE_IN_SOFTWARE;
}

TransferNews transfer_news(Packet *packet) {
  const Header *header = header_of(packet);
  bool is_message = header->kind == EAGER || header->kind == RTS;
  return (TransferNews){
      header->envelope,         header->bytes,
      header->number,           .is_ordered = (is_message || header->kind == CANCEL) && header->flags & SEND_ORDERED,
      .is_message = is_message, .wants_answer = header->kind == RTS || header->flags & SEND_SYNCHRONOUS};
}

bool transfer_prefetch(const Library *library, const Packet *packet, int depth) {
  const Header *header = header_of((Packet *)packet);
  if (header->kind != EAGER && header->kind != RTS) return false;
  if (header->flags & SEND_ORDERED) order_prefetch(library, packet->message.source, depth);
  matching_prefetch(&library->matching, &header->envelope, depth);
  return header->flags & SEND_ORDERED;
}

static Handled handle_transfer(Packet *packet) {
  Header *header = header_of(packet);
  switch ((Kind)header->kind) {
  case EAGER:
  case RTS:
  case CANCEL: return on_envelope(packet);
  case DATA:
    if (data_service(header->flags) == SERVICE_RDMA) return on_data_by_rdma(packet);
    if (header->flags & SEND_OFFLOADED) answer(packet, FIN);
    __attribute__((fallthrough));
  case DATA_STORED: header->receive->finished(header->receive, packet->payload, header->bytes); break;
  case CTS: on_cts(packet); break;
  case FIN: count_answer(header->send); break;
  case CANCELLED: on_cancelled(header->send); break;
  }
  packet_free(packet);
  return HANDLED;
}

SERVE_PROTOCOL(PROTOCOL_TRANSFER, handle_transfer)
