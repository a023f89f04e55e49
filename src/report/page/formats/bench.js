// The page of a benchmark of collective algorithms.

const BY_SIZE = {key: "bytes", title: "size", format: bytes, ticks: true};
const BY_RANKS = {key: "ranks", title: "ranks", format: count, ticks: true};

const valuesAlong = (results, axis) => ascending(results.map(result => result[axis.key]));
const resultsAt = (results, axis, value) => results.filter(result => result[axis.key] === value);
const byAlgorithm = results => groupBy(results, result => result.algorithm);

function fastestOf(results) {
  const least = Math.min(...results.map(result => result.seconds));
  return results.filter(result => result.seconds === least);
}

// Where "auto" ties, it has chosen one of the others. Its note says which.
function winnerOf(results) {
  const fastest = fastestOf(results);
  const [first, ...ties] = fastest.filter(result => result.algorithm !== "auto");
  if (!first) return fastest[0].note ? `auto (${fastest[0].note})` : "auto";
  return first.algorithm + (ties.length ? ` (tied with ${counted(ties.length, "other")})` : "");
}

// "ring from 64 KiB to 4 MiB", for each run of sizes to which `textOf` gives one text.
function runsOfSizes(results, textOf) {
  const runs = [];
  for (const size of valuesAlong(results, BY_SIZE)) {
    const text = textOf(resultsAt(results, BY_SIZE, size));
    if (!runs.length || runs.at(-1).text !== text) runs.push({text, sizes: []});
    runs.at(-1).sizes.push(bytes(size));
  }
  const where = sizes => (sizes.length > 2 ? `from ${sizes[0]} to ${sizes.at(-1)}` : `at ${sizes.join(" and ")}`);
  return runs.filter(run => run.text).map(run => `${run.text} ${where(run.sizes)}`);
}

function benchAnswer(bench, results) {
  const sentence = ranks =>
    `For ${bench.collective} on ${counted(ranks, "rank")}, the fastest is ` +
    `${runsOfSizes(resultsAt(results, BY_RANKS, ranks), winnerOf).join(", ")}.`;
  const answer = valuesAlong(results, BY_RANKS).reverse().map(sentence);
  if (bench.failed) answer.push(`${count(bench.failed)} of ${counted(bench.results.length, "simulation")} failed.`);
  if (bench.partial) answer.unshift("These results are partial: the benchmark was interrupted.");
  return answer.length ? answer : ["There are no results."];
}

// The time that no algorithm can beat is the same in all results of one size and rank count.
const boundOf = results => results.find(result => result.lower_bound)?.lower_bound;

const boundsAlong = (results, axis) =>
  valuesAlong(results, axis)
    .map(value => ({value, ...boundOf(resultsAt(results, axis, value))}))
    .filter(bound => bound.seconds > 0);

function timeTable(results, along) {
  const places = valuesAlong(results, along);
  const winners = places.flatMap(place => fastestOf(resultsAt(results, along, place)));
  const text = result => seconds(result.seconds) + (result.overlap >= 0 ? ` (${share(result.overlap, 1)})` : "");
  const cell = result => result && element(winners.includes(result) ? "b" : "span", text(result));
  const row = ([name, group]) => [name, ...places.map(place => cell(resultsAt(group, along, place)[0]))];
  const overlap = results.some(result => result.overlap >= 0) ? " The overlap is in brackets." : "";
  const bounds = boundsAlong(results, along);
  const bound = place => bounds.find(one => one.value === place);
  const floor = {
    cells: ["lower bound", ...places.map(place => bound(place) && seconds(bound(place).seconds))],
    kind: "faint",
  };
  return [
    table(
      ["algorithm", ...places.map(along.format)],
      present(...byAlgorithm(results).map(row), bounds.length && floor),
    ),
    faint(`The fastest are bold.${overlap}`),
  ];
}

// Curves and a table along one member of the results, for one value of the other.
function benchSection(results, along, fixed) {
  const values = valuesAlong(results, fixed).reverse();
  const point = result => ({value: result[along.key], y: result.seconds, range: result.range_seconds});
  const draw = index => {
    const chosen = resultsAt(results, fixed, values[index]);
    const series = byAlgorithm(chosen).map(([label, group]) => ({label, data: group.map(point).sort(byValue)}));
    const bounds = boundsAlong(chosen, along).map(({value, seconds: y}) => ({value, y}));
    const floor = bounds.length > 0 && {label: "lower bound", isLimit: true, data: bounds};
    const where = fixed === BY_RANKS ? `on ${counted(values[index], "rank")}` : `at ${bytes(values[index])}`;
    return section(
      `Time against ${along.title}, ${where}`,
      null,
      curves(present(...series, floor), along),
      ...timeTable(chosen, along),
    );
  };
  return element("section", chooser(`Choose the ${fixed.title}`, values.map(fixed.format), draw, fixed === BY_RANKS));
}

// What "auto" chose, and why an algorithm has no time.
function remarkSection(results) {
  const remarksOn = group =>
    valuesAlong(group, BY_RANKS).map(ranks => {
      const runs = runsOfSizes(resultsAt(group, BY_RANKS, ranks), ([result]) => result.note);
      return runs.length > 0 && element("p", `On ${counted(ranks, "rank")}: ${runs.join("; ")}`);
    });
  const entries = byAlgorithm(results).map(([name, group]) => group.some(one => one.note) && [name, remarksOn(group)]);
  return entries.some(Boolean) && section("Notes on the algorithms", null, definitions(entries.filter(Boolean)));
}

function benchSetup({results, platform, settings: overrides, ...bench}) {
  const runs = valuesAlong(results, BY_RANKS).map(ranks => ({ranks, platform, overrides}));
  return setupSection(runs, [
    ["collective", bench.collective],
    ["sizes", someOf(valuesAlong(results, BY_SIZE).map(bytes))],
    ["ranks a node", bench.ranks_per_node],
    ["root", bench.root],
    ["iterations", bench.iterations],
  ]);
}

function benchPage(bench) {
  const results = bench.results.filter(result => result.seconds >= 0);
  return {
    subject: `a benchmark of ${bench.collective}`,
    answer: benchAnswer(bench, results),
    setup: benchSetup(bench),
    sections: [
      results.length > 0 && benchSection(results, BY_SIZE, BY_RANKS),
      valuesAlong(results, BY_RANKS).length > 1 && benchSection(results, BY_RANKS, BY_SIZE),
      reasonSection(results, bench.iterations),
      remarkSection(bench.results),
    ],
  };
}
