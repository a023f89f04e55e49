// Makes a job's and a rank's library.
#include "smpi3/core/library.h"

#include "base/prefetch.h"
#include "smpi3/check/check.h"
#include "smpi3/coll/selection/selection.h"
#include "smpi3/pt2pt/transfer.h"
#include "smpi3/record/calls.h"

Library *self;
struct LibraryJob this_job;

char *library_prepare(const PortJob *job) {
  this_job.given = *job;
  atomics_parse(settings()->nic.atomics, &this_job.nic_atomics, NULL);
  atomics_parse(settings()->nic.offload_operations, &this_job.nic_offload, NULL);
  atomics_parse(settings()->network.offload_operations, &this_job.switch_offload, NULL);
  if (job->check) check_start();
  if (job->records && !job->size_only) recorder_start(); // a replay has the lines already
  if (job->repeats) course_start();
  return selection_prepare(settings());
}

// A program that loads MPI late has its library before there is a job.
void *job_alloc(size_t size) {
  if (this_job.arena == NULL) this_job.arena = arena_new();
  return arena_alloc(this_job.arena, size);
}

Library *library_new(RankId rank) {
  Library *library = job_alloc(sizeof(Library));
  library->rank = rank;
  return library;
}

bool library_is_active(void) { return self->users > 0; }

// ---- The library's side of the port: it is handed packets, and says when the rank may go on.

static Handled (*protocol_handlers[PROTOCOL_COUNT])(Packet *packet);

void protocol_serve(Protocol protocol, Handled (*handler)(Packet *packet)) { protocol_handlers[protocol] = handler; }

Handled library_handle(Packet *packet) {
  self->call_depth++;
  if (__builtin_expect(job()->check, false)) check_before_packet(packet);
  Handled handled = protocol_handlers[packet->message.protocol](packet);
  self->call_depth--;
  if (handled == HANDLE_IN_SOFTWARE) return handled;
  return self->wait.is_over != NULL && self->wait.is_over(self->wait.subject) ? HANDLED_WAKE : HANDLED;
}

bool library_prefetch(const Library *library, const Packet *packet, int depth) {
  if (depth == 0) {
    prefetch_range(library, 0, offsetof(Library, parts[PART_MESSAGE_ORDER + 1]));
    if (packet != NULL) PREFETCH(packet);
    return false;
  }
  if (depth == 1) __builtin_prefetch(library->handles.slots);
  return packet != NULL && packet->message.protocol == PROTOCOL_TRANSFER &&
         transfer_prefetch(library, packet, depth - 1);
}

void progress_until(const Wait *wait) {
  self->wait = *wait;
  while (!wait->is_over(wait->subject)) port_wait();
  self->wait = (Wait){0};
}

void wait_report(WaitReport *report, RankId peer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(report->what, sizeof report->what, format, arguments);
  va_end(arguments);
  report->peer = peer;
}

void library_describe_wait(WaitReport *report) { self->wait.describe(self->wait.subject, report); }
