// Sends in every mode: blocking, non-blocking and persistent. A ready send is a standard one.
#include "base/container.h"
#include "smpi3/bindings/implementations.h"
#include "smpi3/check/check.h"
#include "smpi3/offload/offload.h"
#include "smpi3/pt2pt/requests.h"

enum { LEAST_SHARED = 1 << 10, MOST_SHARED = 1 << 20 };

static Pool send_requests = POOL_OF(SendRequest);

static void describe(const Request *request, WaitReport *report) {
  const Send *send = &((const SendRequest *)request)->send;
  wait_report(report, send->target, "a receive for its %ld bytes with tag %ld on %s", send->bytes, send->envelope.tag,
              comm_label(request->comm));
}

static int destroy(Request *request) {
  SendRequest *send = (SendRequest *)request;
  if (send->buffered != NULL) buffered_detach(send);
  comm_unref(request->comm);
  datatype_unref(send->buffer.type);
  pool_give(&send_requests, send);
  return MPI_SUCCESS;
}

static int cancel(Request *request) {
  SendRequest *send = (SendRequest *)request;
  if (send->send.target == NO_RANK || status_is_cancelled(&request->status)) return MPI_SUCCESS;
  request->state = REQUEST_RUNNING;
  if (send->buffered != NULL)
    buffered_cancel(send);
  else
    transfer_cancel_send(&send->send);
  return MPI_SUCCESS;
}

// A buffer that goes to several ranks unchanged is copied once.
static Payload *shared_copy_of(const Buffer *buffer, Bytes bytes) {
  static const void *last_start;
  static Payload *last;
  const void *start = buffer_first_byte(buffer);
  if (start != last_start || last->bytes != bytes || memcmp(last->data, start, (size_t)bytes) != 0) {
    payload_unref(last);
    last = payload_copy_of(start, bytes);
    last_start = start;
  }
  return payload_ref(last);
}

static Payload *read_buffer(Send *send) {
  const Buffer *buffer = &CONTAINER_OF(send, SendRequest, send)->buffer;
  if (moves_size_only(send->bytes)) return NULL;
  bool is_worth_sharing = buffer_is_one_run(buffer) && send->bytes >= LEAST_SHARED && send->bytes <= MOST_SHARED;
  return is_worth_sharing ? shared_copy_of(buffer, send->bytes) : buffer_to_payload(buffer);
}

static void on_finished(Send *send) {
  Request *request = &CONTAINER_OF(send, SendRequest, send)->request;
  status_set_cancelled(&request->status, send->cancelled);
  request_complete(request);
}

static const RequestKind kind = {
    .describe = describe, .destroy = destroy, .start = send_start, .cancel = cancel, .may_free_early = true};

void send_prepare(SendRequest *send, const Buffer *buffer, Address to, SendMode mode) {
  bool synchronous = mode == MODE_SYNCHRONOUS || is_exploring();
  request_init(&send->request, &kind, to.comm);
  send->buffer = *buffer;
  send->mode = mode;
  send->buffered = NULL;
  send->send = (Send){.envelope = envelope_from((Address){to.comm, to.comm->rank, to.tag}),
                      .target = to.rank == MPI_PROC_NULL ? NO_RANK : comm_peer(to.comm, to.rank),
                      .flags = SEND_ORDERED | (synchronous ? SEND_SYNCHRONOUS : 0),
                      .bytes = buffer_bytes(buffer),
                      .read = read_buffer,
                      .finished = on_finished};
}

int send_start(Request *request) {
  SendRequest *send = (SendRequest *)request;
  if (self->rank == 0) {
    port_record(RECORD_PEER, send->send.target, NULL);
    port_record(RECORD_SIZE, (int32_t)MIN(send->send.bytes, INT32_MAX), NULL);
  }
  if (send->send.target == NO_RANK) {
    request_complete(request);
    return MPI_SUCCESS;
  }
  if (send->mode == MODE_BUFFERED) return buffered_start(send);
  // The core packs now, since it may be the NIC that answers for the data.
  buffer_charge_packing(&send->buffer, send->send.bytes);
  registration_use_buffer(&send->buffer);
  transfer_send(&send->send);
  return MPI_SUCCESS;
}

static int send_blocking(const Buffer *buffer, Address to, SendMode mode) {
  SendRequest send;
  port_sync();
  send_prepare(&send, buffer, to, mode);
  int error = send_start(&send.request);
  if (error == MPI_SUCCESS) request_block(&send.request);
  if (send.buffered != NULL) buffered_detach(&send);
  return error;
}

static Request *send_new(const Buffer *buffer, Address to, SendMode mode) {
  SendRequest *send = pool_take(&send_requests);
  send_prepare(send, buffer, to, mode);
  comm_ref(to.comm);
  datatype_ref(buffer->type);
  return &send->request;
}

static int send_immediate(const Buffer *buffer, Address to, SendMode mode, MPI_Request *handle) {
  port_sync();
  Request *request = send_new(buffer, to, mode);
  int error = send_start(request);
  if (error != MPI_SUCCESS) destroy(request);
  *handle = error == MPI_SUCCESS ? request_publish(request) : MPI_REQUEST_NULL;
  return error;
}

static int send_persistent(const Buffer *buffer, Address to, SendMode mode, MPI_Request *handle) {
  Request *request = send_new(buffer, to, mode);
  request_make_persistent(request);
  *handle = request_publish(request);
  return MPI_SUCCESS;
}

#define PARAMETERS const void *buf, MPI_Count count, Datatype *datatype, int dest, int tag, Comm *comm
#define ARGUMENTS &(Buffer){(void *)buf, count, datatype}, ((Address){comm, dest, tag})

int mpi_send(PARAMETERS) { return send_blocking(ARGUMENTS, MODE_STANDARD); }
int mpi_ssend(PARAMETERS) { return send_blocking(ARGUMENTS, MODE_SYNCHRONOUS); }
int mpi_bsend(PARAMETERS) { return send_blocking(ARGUMENTS, MODE_BUFFERED); }
int mpi_isend(PARAMETERS, MPI_Request *request) { return send_immediate(ARGUMENTS, MODE_STANDARD, request); }
int mpi_issend(PARAMETERS, MPI_Request *request) { return send_immediate(ARGUMENTS, MODE_SYNCHRONOUS, request); }
int mpi_ibsend(PARAMETERS, MPI_Request *request) { return send_immediate(ARGUMENTS, MODE_BUFFERED, request); }
int mpi_send_init(PARAMETERS, MPI_Request *request) { return send_persistent(ARGUMENTS, MODE_STANDARD, request); }
int mpi_ssend_init(PARAMETERS, MPI_Request *request) { return send_persistent(ARGUMENTS, MODE_SYNCHRONOUS, request); }
int mpi_bsend_init(PARAMETERS, MPI_Request *request) { return send_persistent(ARGUMENTS, MODE_BUFFERED, request); }
