// Algorithms that use the machine, channels, rails and parameters: rightly, and in the last few wrongly.
#include <smpi3/collective.h>
#include <stdio.h>

#define NOW SMPI3_AT_ONCE

// The last rank prints what it sees.
static void look(const Smpi3Call *call) {
  smpi3_run(call, SMPI3_BARRIER, call->input, call->output, "dissemination");
  if (call->rank != call->size - 1) return;
  const Smpi3Hardware *machine = smpi3_machine(call);
  const Smpi3Grid *grid = smpi3_grid(call);
  printf("nics %d %d\ngpus %d %d\ntorus", machine->nics, smpi3_nic(call, call->rank), machine->gpus,
         smpi3_gpu(call, call->rank));
  for (int at = 0; at < machine->dimensions; at++)
    printf(" %d/%d", smpi3_coordinate(call, call->rank, at), machine->shape[at]);
  printf("\ngrid");
  for (int at = 0; at < grid->dimensions; at++) printf(" %d", grid->sizes[at]);
  printf("\ndistances");
  for (int rank = 0; rank < call->size; rank++) printf(" %d", smpi3_distance(call, call->rank, rank));
  printf("\nparameters %d %d %d\n", (int)smpi3_parameter(call, "count"), (int)smpi3_parameter(call, "piece"),
         (int)smpi3_parameter(call, "way"));
  fflush(stdout);
}

// The root sends the halves in one order, and the others receive them in the other.
static void halves(const Smpi3Call *call, int shift, int channels) {
  Smpi3Blocks blocks = smpi3_cut(call->output, 2, 1);
  for (int turn = 0; turn < 2; turn++) {
    int half = call->rank == call->root ? turn : 1 - turn;
    Smpi3Call channel = smpi3_channel(call, half % channels + (call->rank == call->root ? shift : 0));
    Smpi3Call rail = smpi3_rail(&channel, half * (int)smpi3_parameter(call, "apart"));
    if (call->rank != call->root) smpi3_receive(&channel, smpi3_block(&blocks, half), call->root, NOW);
    for (int rank = 0; call->rank == call->root && rank < call->size; rank++)
      if (rank != call->root) smpi3_send(&rail, smpi3_block(&blocks, half), rank, NOW);
  }
}

static void crossed(const Smpi3Call *call) { halves(call, 0, 2); }
static void one_channel(const Smpi3Call *call) { halves(call, 0, 1); }
static void other_channel(const Smpi3Call *call) { halves(call, 2, 2); }

// A chain that receives on one channel and sends on another.
static void relay(const Smpi3Call *call, bool fences_both) {
  int position = (call->rank - call->root + call->size) % call->size;
  Smpi3Call both = smpi3_channel(call, 5), in = smpi3_channel(&both, position % 2);
  Smpi3Call out = smpi3_channel(&both, (position + 1) % 2);
  if (position > 0) smpi3_receive(&in, call->output, (call->rank + call->size - 1) % call->size, NOW);
  smpi3_fence(fences_both ? &both : &in);
  if (position < call->size - 1) smpi3_send(&out, call->output, (call->rank + 1) % call->size, NOW);
}

static void outer_fence(const Smpi3Call *call) { relay(call, true); }
static void inner_fence(const Smpi3Call *call) { relay(call, false); }

static void forgetful(const Smpi3Call *call) { smpi3_copy(call, call->output, call->input, NOW); }

static void flat_only(const Smpi3Call *call) {
  if (smpi3_machine(call)->dimensions < 3) smpi3_run(call, SMPI3_BCAST, call->input, call->output, "linear");
}

static void wrong_at_most(const Smpi3Call *call) {
  if (smpi3_parameter(call, "depth") < 40) smpi3_run(call, SMPI3_BCAST, call->input, call->output, "linear");
}

static void undeclared(const Smpi3Call *call) { smpi3_parameter(call, "depth"); }
static void no_such_channel(const Smpi3Call *call) { smpi3_channel(call, SMPI3_CHANNELS); }
static void no_such_dimension(const Smpi3Call *call) { smpi3_coordinate(call, 0, 3); }

#define APART .parameters = {{"apart", 1, 0, 1}}

SMPI3_ALGORITHMS({"look", SMPI3_BARRIER, look,
                  .parameters = {{"count", 3, 1, 9},
                                 {"piece", 4096, 8, 1 << 20, .is_size = true},
                                 {"way", .words = "up|down|side-ways"}}},
                 {"crossed", SMPI3_BCAST, crossed, APART}, {"outer-fence", SMPI3_BCAST, outer_fence},
                 {"one-channel", SMPI3_BCAST, one_channel, APART}, {"other-channel", SMPI3_BCAST, other_channel, APART},
                 {"inner-fence", SMPI3_BCAST, inner_fence}, {"flat-only", SMPI3_BCAST, flat_only},
                 {"wrong-at-most", SMPI3_BCAST, wrong_at_most, .parameters = {{"depth", 2, 1, 40}}},
                 {"undeclared", SMPI3_BCAST, undeclared}, {"no-such-channel", SMPI3_BCAST, no_such_channel},
                 {"no-such-dimension", SMPI3_BCAST, no_such_dimension},
                 {"forgetful", SMPI3_ALLREDUCE, forgetful, .regroups = true});
