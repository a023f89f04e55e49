// A window of the file is mapped and moves along it. So memory is bounded, and a process that is killed loses nothing.
#include "recorder/library/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WIDEST_WINDOW = 256 << 10, MOST_WAITING_BYTES = 16 << 20 };

static struct {
  char *path; // NULL until it is open
  int file;
  char *window;
  size_t window_bytes;
  int64_t window_start, length;
  Packing packing;
  Words waiting;
  bool has_failed;
} part;

bool part_has_failed(void) { return part.has_failed; }

static void fail(int error) {
  if (!part.has_failed)
    fprintf(stderr, "smpi3: cannot write \"%s\", so this rank's recording ends: %s\n", part.path, strerror(error));
  part.has_failed = true;
}

static void write_at(int64_t place, const char *bytes, size_t length) {
  while (length > 0 && !part.has_failed) {
    ssize_t written = pwrite(part.file, bytes, length, place);
    if (written < 0 && errno != EINTR) fail(errno);
    place += MAX(written, 0), bytes += MAX(written, 0), length -= (size_t)MAX(written, 0);
  }
}

static void unmap(void) {
  if (part.window != NULL) munmap(part.window, part.window_bytes);
  part.window = NULL;
}

// The room is written first, since a full disk would otherwise show as a signal. It is a small share of the file.
static void move_window(void) {
  static char zeroes[WIDEST_WINDOW];
  unmap();
  size_t page = (size_t)getpagesize();
  part.window_bytes = MIN(((size_t)part.length / 8 / page + 1) * page, WIDEST_WINDOW);
  part.window_start = part.length;
  write_at(part.window_start, zeroes, part.window_bytes);
  if (part.has_failed) return;
  void *window = mmap(NULL, part.window_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, part.file, part.window_start);
  if (window == MAP_FAILED)
    fail(errno);
  else
    part.window = window;
}

static void put(const char *bytes, size_t length) {
  while (length > 0 && !part.has_failed) {
    size_t used = (size_t)(part.length - part.window_start), size = MIN(length, part.window_bytes - used);
    memcpy(part.window + used, bytes, size);
    part.length += (int64_t)size, bytes += size, length -= size;
    if (used + size == part.window_bytes) move_window();
  }
}

// An earlier job's part may still be mapped, so it is replaced and not truncated.
void part_open(const char *path) {
  part.path = g_strdup(path);
  unlink(path);
  if ((part.file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0) fail(errno);
  move_window();
  put(part.waiting.bytes, part.waiting.length);
  g_free(part.waiting.bytes);
}

static void wait_in_memory(const Words *record) {
  words_put(&part.waiting, record->bytes, record->length);
  part.has_failed = part.waiting.length > MOST_WAITING_BYTES;
  if (part.has_failed)
    fputs("smpi3: the program has made too many objects before MPI_Init, so it is not recorded\n", stderr);
}

static void change(int64_t place, const char *bytes, size_t length) {
  if (place >= part.window_start && part.window != NULL)
    memcpy(part.window + (place - part.window_start), bytes, length);
  else
    write_at(place, bytes, length);
}

// A null byte ends the part, so the first byte is written last: a kill cannot leave half a record.
static void put_whole(const Words *record) {
  int64_t start = part.length;
  put("", 1);
  put(record->bytes + 1, record->length - 1);
  __atomic_thread_fence(__ATOMIC_RELEASE);
  change(start, record->bytes, 1);
}

int64_t part_add(const Words *line, const Timing *timing) {
  if (part.has_failed) return 0;
  int gaps = 0;
  for (const char *mark = line->bytes; (mark = strchr(mark, GAP_MARK)) != NULL; mark++) gaps++;
  (part.path != NULL ? put_whole : wait_in_memory)(pack_line(&part.packing, line, timing, gaps));
  return (part.path != NULL ? part.length : (int64_t)part.waiting.length) - gaps * (int64_t)sizeof(Gap);
}

void part_fill(int64_t place, Gap gap) {
  if (part.has_failed) return;
  if (part.path != NULL)
    change(place, (const char *)&gap, sizeof gap);
  else
    memcpy(part.waiting.bytes + place, &gap, sizeof gap);
}

// Another host reads it next.
void part_close(void) {
  unmap();
  if (part.file >= 0 && (ftruncate(part.file, part.length) != 0 || close(part.file) != 0)) fail(errno);
  part.file = -1;
}
