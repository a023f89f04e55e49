// Compares the messages of different ranks, which a grid makes alike.
#include "replay/extrapolate/extrapolation.h"

#include <math.h>

// A call is stray if it is made by less than this share of the ranks that have a neighbour at its offset.
#define STRAY_SHARE 0.5

// From the sender to the receiver.
static Coordinates travel_of(const Peer *peer) {
  return peer->act == ACT_RECEIVE ? offset_reversed(peer->offset) : peer->offset;
}

// ---- The nth use of a channel is the same message at every rank that has one.

typedef struct {
  Form *form;
  const Peer *peer;
  int64_t index; // of its line
  uint64_t channel;
  uint64_t message; // a hash of its channel and its turn there
} Transfer;

typedef void Visit(const Transfer *transfer, void *data);

// Which are visited. The ranks of a partial trace end anywhere, so only their peers can be compared.
typedef enum { ALL_TRANSFERS, COMPARABLE_TRANSFERS, COMPARABLE_ACCESSES } Extent;

static void rank_transfers(const Sample *sample, RankId rank, Extent extent, Visit *visit, void *data) {
  bool only_peers = extent != ALL_TRANSFERS && sample->script->origin.partial != NULL;
  IntMap turns = {0};
  FOR_LINES(line, sample->lines[rank]) {
    FOR_PEERS(peer, line->form) {
      bool is_remote_access = peer->act == ACT_ACCESS && peer->rank != rank;
      if (peer->act == ACT_LOOK || (extent == COMPARABLE_ACCESSES && !is_remote_access)) continue;
      uint64_t channel = random_from(random_from(offset_hash(travel_of(peer)), line->form->membership->lineage),
                                     only_peers ? 0 : (uint64_t)peer->tag);
      uint64_t turn = int_map_at(&turns, map_key(random_from(channel, peer->act)))->number++;
      int64_t index = line - (Line *)sample->lines[rank]->data;
      if (turn == 0 || !only_peers)
        visit(&(Transfer){line->form, peer, index, channel, random_from(channel, turn)}, data);
    }
  }
  int_map_clear(&turns);
}

static void each_transfer(const Sample *sample, Extent extent, Visit *visit, void *data) {
  for (RankId rank = 0; rank < sample->ranks; rank++) rank_transfers(sample, rank, extent, visit, data);
}

static void add_to_pattern(const Transfer *transfer, void *data) {
  Pattern *pattern = data;
  uint64_t use = random_from(transfer->channel, transfer->peer->act);
  *pattern = (Pattern){random_from(pattern->ordered, use), pattern->unordered + use};
}

Pattern channels_pattern(const Sample *sample, RankId rank) {
  Pattern pattern = {0};
  rank_transfers(sample, rank, COMPARABLE_TRANSFERS, add_to_pattern, &pattern);
  return pattern;
}

// ---- Rare calls

typedef struct {
  const Sample *sample;
  IntMap makers;
  Transfer rarest;
  double share; // of the rarest; 0 for any stray, so that the first of those wins
} Census;

static MapValue *makers_of(Census *census, const Transfer *transfer) {
  return int_map_at(&census->makers, map_key(random_from(transfer->message, transfer->peer->act)));
}

static void count_maker(const Transfer *transfer, void *census) { makers_of(census, transfer)->number++; }

static void keep_rarest(const Transfer *transfer, void *data) {
  Census *census = data;
  double share =
      (double)makers_of(census, transfer)->number / offset_pairs(&census->sample->grid, transfer->peer->offset);
  if (share < STRAY_SHARE) share = 0;
  if (share > census->share || (share == census->share && transfer->index >= census->rarest.index)) return;
  census->share = share;
  census->rarest = *transfer;
}

static Census take_census(const Sample *sample, Extent extent) {
  Census census = {sample, .share = INFINITY};
  each_transfer(sample, extent, count_maker, &census);
  each_transfer(sample, extent, keep_rarest, &census);
  return census;
}

static _Noreturn void refuse_rarest(Census *census) {
  const Transfer *rarest = &census->rarest;
  form_refuse(rarest->form,
              "on the grid of %s that fits best, only %lu of %d ranks have such a message %s rank %d. The code is "
              "irregular; simulate the program itself",
              grid_text(&census->sample->grid), makers_of(census, rarest)->number, census->sample->ranks,
              rarest->peer->act == ACT_RECEIVE ? "as this from" : "as this to", rarest->peer->rank);
}

static void refuse_stray(const Sample *sample, Extent extent) {
  Census census = take_census(sample, extent);
  if (census.share == 0) refuse_rarest(&census);
  int_map_clear(&census.makers);
}

void channels_refuse_stray(const Sample *sample) { refuse_stray(sample, COMPARABLE_TRANSFERS); }

void channels_refuse_rarest(const Sample *sample) {
  Census census = take_census(sample, COMPARABLE_TRANSFERS);
  refuse_rarest(&census);
}

// ---- Pairs

// All that a rank sends to one offset, or receives from it.
typedef struct {
  const Form *first;
  const Peer *peer;
  uint64_t sum; // of their channels
} Bundle;

static int64_t bundle_key(Coordinates travel, Act act) { return map_key(random_from(offset_hash(travel), act)); }

static void add_to_bundle(const Transfer *transfer, void *bundles) {
  if (transfer->peer->act == ACT_ACCESS) return;
  MapValue *bundle = int_map_at(bundles, bundle_key(travel_of(transfer->peer), transfer->peer->act));
  if (bundle->pointer == NULL)
    bundle->pointer = g_memdup2(&(Bundle){transfer->form, transfer->peer, 0}, sizeof(Bundle));
  ((Bundle *)bundle->pointer)->sum += transfer->channel;
}

static void check_bundle(const Extrapolation *extrapolation, const IntMap *bundles, Coordinates place,
                         const Bundle *bundle) {
  const RankGrid *grid = &extrapolation->grid, *small = &extrapolation->base->grid;
  int other = slab_index(grid, ALL_AXES, offset_applied(place, bundle->peer->offset));
  int donor = slab_index(small, ALL_AXES, donor_at(extrapolation, slab_coordinates(grid, ALL_AXES, other)));
  Act opposite = bundle->peer->act == ACT_SEND ? ACT_RECEIVE : ACT_SEND;
  const MapValue *match = int_map_find(&bundles[donor], bundle_key(travel_of(bundle->peer), opposite));
  if (match != NULL && ((const Bundle *)match->pointer)->sum == bundle->sum) return;
  channels_refuse_stray(extrapolation->base);
  form_refuse(bundle->first,
              "in a larger grid than %s its peer would be a rank like %d in place of %d, whose calls do not match it. "
              "The code is irregular; simulate the program itself",
              grid_text(small), donor, bundle->peer->rank);
}

// Whether each coordinate is the first with its donor and those round it. The others need no check.
static bool *first_surroundings(const Extrapolation *extrapolation, int axis) {
  int side = extrapolation->grid.sides[axis], reach = MIN(extrapolation->base->grid.sides[axis] / 2, side);
  bool *is_first = g_new(bool, side);
  IntMap seen = {0};
  for (int at = 0; at < side; at++) {
    uint64_t hash = 0;
    for (int other = at - reach; other <= at + reach; other++)
      hash = random_from(hash, (uint64_t)extrapolation->donors[axis][(other + side) % side]);
    is_first[at] = int_map_at(&seen, map_key(hash))->number++ == 0;
  }
  int_map_clear(&seen);
  return is_first;
}

static void check_from(const Extrapolation *extrapolation, const IntMap *bundles, bool *const *is_first,
                       Coordinates place, int axis) {
  if (axis < extrapolation->grid.axes) {
    for (place.on[axis] = 0; place.on[axis] < extrapolation->grid.sides[axis]; place.on[axis]++)
      if (is_first[axis][place.on[axis]]) check_from(extrapolation, bundles, is_first, place, axis + 1);
    return;
  }
  const IntMap *own = &bundles[slab_index(&extrapolation->base->grid, ALL_AXES, donor_at(extrapolation, place))];
  for (uint32_t slot = 0; slot < own->capacity; slot++)
    if (own->slots[slot].key_plus_one != 0) check_bundle(extrapolation, bundles, place, own->slots[slot].value.pointer);
}

void channels_check_pairs(const Extrapolation *extrapolation) {
  const Sample *base = extrapolation->base;
  // An access has no call at its target that could fail to match, and on a small torus every rank is a neighbour.
  if (slab_size(&extrapolation->grid, ALL_AXES) != base->ranks) refuse_stray(base, COMPARABLE_ACCESSES);
  g_autofree IntMap *bundles = g_new0(IntMap, base->ranks);
  for (RankId rank = 0; rank < base->ranks; rank++)
    rank_transfers(base, rank, COMPARABLE_TRANSFERS, add_to_bundle, &bundles[rank]);
  bool *is_first[MOST_AXES] = {0};
  for (int axis = 0; axis < base->grid.axes; axis++) is_first[axis] = first_surroundings(extrapolation, axis);
  check_from(extrapolation, bundles, is_first, (Coordinates){0}, 0);
  for (int axis = 0; axis < base->grid.axes; axis++) g_free(is_first[axis]);
  for (IntMap *own = bundles; own < bundles + base->ranks; own++) {
    for (uint32_t slot = 0; slot < own->capacity; slot++)
      if (own->slots[slot].key_plus_one != 0) g_free(own->slots[slot].value.pointer);
    int_map_clear(own);
  }
}

// ---- Room. It is kept small, since a NIC may have to register all of it.

typedef struct {
  IntMap longest; // by message
  double longest_of_all;
} Lengths;

static void note_length(const Transfer *transfer, void *data) {
  Lengths *lengths = data;
  if (transfer->peer->act != ACT_SEND) return;
  double bytes = transfer->form->amounts[0].bytes;
  MapValue *longest = int_map_at(&lengths->longest, map_key(transfer->message));
  longest->number = MAX(longest->number, (uint64_t)CLAMP(bytes, 0, 0x1p62));
  lengths->longest_of_all = MAX(lengths->longest_of_all, bytes);
}

static void widen(Form *form, double bytes) {
  FOR_AMOUNTS(amount, form) {
    if (!amount->is_incoming || amount->bytes >= bytes) continue;
    if (amount->element == 0 && amount->bytes == 0 && form_number(form, amount->word) > 0) continue;
    if (amount->element == 0) amount->element = 1, form_set(form, amount->type_word, "BYTE");
    double count = ceil(bytes / (double)amount->element);
    amount->bytes = count * (double)amount->element;
    form_set(form, amount->word, "%.0f", count);
  }
}

static void make_room(const Transfer *transfer, void *data) {
  const MapValue *longest = int_map_find(&((Lengths *)data)->longest, map_key(transfer->message));
  if (transfer->peer->act == ACT_RECEIVE && longest != NULL) widen(transfer->form, (double)longest->number);
}

void channels_make_room(Sample *sample) {
  Lengths lengths = {0};
  each_transfer(sample, ALL_TRANSFERS, note_length, &lengths);
  each_transfer(sample, ALL_TRANSFERS, make_room, &lengths);
  FOR_FORMS(form, sample) {
    if (form_find(form, "message") != 0) widen(form, lengths.longest_of_all);
  }
  int_map_clear(&lengths.longest);
}
