// Makes each line of the larger run when its rank asks for it, so that a rank costs only its place in its donor's.
#include "replay/extrapolate/extrapolation.h"

#include "base/prefetch.h"

// Enough for a line's numbers, and for " bytes=".
enum { ROOM_FOR_NUMBERS = 80 };
enum { LINES_AHEAD = 2 }; // whose templates are fetched

// Where a line has the index of the borrower, or of a neighbour of it, in a slab.
typedef struct {
  uint32_t at;
  Axes axes;
  Coordinates offset;
} Blank;

typedef struct Template {
  Position position;
  uint32_t length;
  uint16_t time_at; // 0 unless it is work
  uint16_t blank_count;
  Blank blanks[MOST_PEERS];
  char text[];
} Template;

typedef struct Cursor {
  const Line *next, *end;
  Coordinates place;
  uint32_t phase;
} Cursor;

static char *made_line;

// The colour of a split is the index of its slab among those beside it.
static bool blank_for(const Form *form, int word, const Communicator *made, Blank *blank) {
  FOR_PEERS(peer, (Form *)form) {
    if (peer->word != word) continue;
    *blank = (Blank){.axes = form->membership->comm->axes, .offset = peer->offset};
    return true;
  }
  if (made == NULL || word == 0 || word != form_find(form, "color")) return false;
  *blank = (Blank){.axes = ALL_AXES & ~made->axes};
  return true;
}

static Template *template_new(const Form *form, const Communicator *made) {
  g_autoptr(GString) text = g_string_new(NULL);
  Template head = {form->position, .time_at = form->is_work ? (uint16_t)strlen(form->words[0]) : 0};
  for (int word = 0; form->words[word] != NULL; word++) {
    Blank blank;
    if (word > 0) g_string_append_c(text, ' ');
    if (blank_for(form, word, made, &blank)) {
      blank.at = (uint32_t)text->len;
      head.blanks[head.blank_count++] = blank;
    } else {
      g_string_append(text, form->words[word]);
    }
  }
  head.length = (uint32_t)text->len;
  Template *template = g_malloc(sizeof head + text->len);
  *template = head;
  memcpy(template->text, text->str, text->len);
  return template;
}

// Formatting with printf would take much of a replay's time.
static char *add_number(char *end, int64_t number, int least_digits) {
  char digits[20], *first = digits + sizeof digits;
  do *--first = (char)('0' + number % 10);
  while ((number /= 10) > 0 || digits + sizeof digits - first < least_digits);
  return mempcpy(end, first, (size_t)(digits + sizeof digits - first));
}

static char *add_work(char *end, const Line *line, SimTime time) {
  const Template *template = line->template;
  size_t name = template->time_at;
  end = mempcpy(end, template->text, name);
  *end++ = ' ';
  end = add_number(end, time / NANOSECOND, 1);
  *end++ = '.';
  end = add_number(end, time % NANOSECOND, 3);
  if (line->traffic > 0) end = add_number(stpcpy(end, " bytes="), line->traffic, 1);
  return mempcpy(end, template->text + name, template->length - name);
}

static char *add_call(char *end, const Template *template, const RankGrid *grid, Coordinates place) {
  size_t done = 0;
  for (const Blank *blank = template->blanks; blank < template->blanks + template->blank_count; blank++) {
    end = mempcpy(end, template->text + done, blank->at - done);
    end = add_number(end, slab_index(grid, blank->axes, offset_applied(place, blank->offset)), 1);
    done = blank->at;
  }
  return mempcpy(end, template->text + done, template->length - done);
}

static char *make_line(void *maker, RankId rank, Position *position) {
  Extrapolation *extrapolation = maker;
  Cursor *cursor = &extrapolation->cursors[rank];
  if (cursor->next == cursor->end) return NULL;
  const Line *line = cursor->next++;
  *position = line->template->position;
  prefetch_range(line, (ptrdiff_t)3 * CACHE_LINE, (ptrdiff_t)4 * CACHE_LINE);
  if (cursor->end - line > LINES_AHEAD) prefetch_range(line[LINES_AHEAD].template, 0, (ptrdiff_t)2 * CACHE_LINE);
  *(line->template->time_at > 0 ? add_work(made_line, line, variation_time(line, cursor->phase))
                                : add_call(made_line, line->template, &extrapolation->grid, cursor->place)) = '\0';
  return made_line;
}

static void make_templates(Sample *base) {
  for (guint index = 0; index < base->memberships->len; index++) {
    const Membership *membership = base->memberships->pdata[index];
    if (membership->maker != NULL) membership->maker->template = template_new(membership->maker, membership->comm);
  }
  size_t longest = 0;
  FOR_FORMS(form, base) {
    if (form->template == NULL) form->template = template_new(form, NULL);
    longest = MAX(longest, form->template->length);
  }
  for (RankId rank = 0; rank < base->ranks; rank++)
    FOR_LINES(line, base->lines[rank]) line->template = line->form->template;
  made_line = g_realloc(made_line, longest + ROOM_FOR_NUMBERS);
}

// For each coordinate, how often the donors have begun again before it.
static int *count_rounds(const int *donors, int side) {
  int *rounds = g_new0(int, side);
  for (int at = 1; at < side; at++) rounds[at] = rounds[at - 1] + (donors[at] <= donors[at - 1]);
  return rounds;
}

// A block of copies shares it, so that neighbours who were late together stay so. The first block has 0.
static uint32_t phase_at(const Extrapolation *extrapolation, int *const *rounds, Coordinates place) {
  Coordinates block = {0};
  for (int axis = 0; axis < extrapolation->grid.axes; axis++) block.on[axis] = rounds[axis][place.on[axis]];
  return offset_axes(block) != 0 ? (uint32_t)offset_hash(block) : 0;
}

Script *lend_script(Extrapolation *extrapolation) {
  Sample *base = extrapolation->base;
  make_templates(base);
  int ranks = slab_size(&extrapolation->grid, ALL_AXES);
  extrapolation->cursors = g_new(Cursor, ranks);
  int *rounds[MOST_AXES] = {0};
  for (int axis = 0; axis < extrapolation->grid.axes; axis++)
    rounds[axis] = count_rounds(extrapolation->donors[axis], extrapolation->grid.sides[axis]);
  for (RankId rank = 0; rank < ranks; rank++) {
    Coordinates place = slab_coordinates(&extrapolation->grid, ALL_AXES, rank);
    RankId donor = slab_index(&base->grid, ALL_AXES, donor_at(extrapolation, place));
    const Line *first = (const Line *)base->lines[donor]->data;
    uint32_t phase = phase_at(extrapolation, rounds, place);
    extrapolation->cursors[rank] = (Cursor){first, first + base->lines[donor]->len, place, phase};
  }
  for (int axis = 0; axis < MOST_AXES; axis++) g_free(rounds[axis]);
  Script script = {base->script->path,
                   ranks,
                   base->script->origin,
                   .sites = base->script->sites,
                   .smpi_warnings = base->script->smpi_warnings,
                   .make_line = make_line,
                   .maker = extrapolation};
  script.origin.time = 0;
  for (int index = 0; index < extrapolation->sample_count; index++)
    script.origin.preempted = MAX(script.origin.preempted, extrapolation->samples[index]->script->origin.preempted);
  return g_memdup2(&script, sizeof script);
}
