// Reads and checks --extrapolate and --grid.
#include "cli/options/extrapolation.h"

#include "cli/options/job.h"

static struct {
  bool extrapolate;
  char *grid;
} given;

const Option extrapolation_options[] = {
    {"extrapolate", 0, NULL, "Make a run of -n ranks from smaller traces of a code on a regular grid",
     .flag = &given.extrapolate},
    {"grid", 0, "AxBxC", "Its grid, with 0 for a side that smpi3 chooses; by default the most even",
     .text = &given.grid},
    {0},
};

static RankGrid read_grid(const char *text) {
  g_auto(GStrv) sides = g_strsplit_set(text, "xX,", 0);
  RankGrid grid = {.axes = (int)g_strv_length(sides)};
  bool is_good = grid.axes >= 1 && grid.axes <= MOST_AXES;
  for (int axis = 0; is_good && axis < grid.axes; axis++) {
    gint64 side = 0;
    is_good = g_ascii_string_to_signed(g_strstrip(sides[axis]), 10, 0, MOST_RANKS, &side, NULL);
    grid.sides[axis] = (int)side;
  }
  if (!is_good) command_fail("--grid takes up to %d sides, such as 16x8x8 or 0x0x1, not \"%s\"", MOST_AXES, text);
  return grid;
}

ExtrapolationOptions extrapolation_from_options(int ranks) {
  ExtrapolationOptions options = {given.extrapolate, .ranks = ranks};
  if (given.grid != NULL && !given.extrapolate) command_fail("--grid is for --extrapolate");
  if (given.grid != NULL) options.grid = read_grid(given.grid);
  double size = given.grid != NULL;
  for (int axis = 0; axis < options.grid.axes; axis++) size *= options.grid.sides[axis];
  if (size > MOST_RANKS) command_fail("--grid %s has more than %d ranks", given.grid, MOST_RANKS);
  if (ranks == 0) options.ranks = (int)size;
  if (given.extrapolate && options.ranks == 0) command_fail("--extrapolate needs the number of ranks, with -n");
  return options;
}
