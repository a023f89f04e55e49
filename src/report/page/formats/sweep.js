// The page of a sweep.

const prefixFor = axis => (axis.kind === "platform" || axis.kind === "case" ? "" : `${axis.name}=`);
const pointLabel = (point, axes) => axes.map(axis => prefixFor(axis) + point.values[axis.name]).join(", ");
const pointsBy = (points, axes) => groupBy(points, point => pointLabel(point, axes));
const cutShort = (shown, all) => all > shown && `These are the first ${count(shown)} of ${count(all)} points.`;
const slowerOf = (a, b) => (b.simulated_seconds > a.simulated_seconds ? b : a);

// `groups` is [[label, points]], and `valueOf` gives a point's place on the axis.
function seriesOf(groups, axes, valueOf) {
  const plotted = point => ({
    value : valueOf(point),
    y : point.simulated_seconds,
    range : point.range_seconds,
    name : pointLabel(point, axes),
    isChosen : point.chosen,
  });
  return groups.map(([ label, points ]) => ({label, data : points.map(plotted)}));
}

// Ticks are the values as they were typed. Those that are no amounts, such as shapes, stand in a row without a line.
function curvesAlong({name, kind, values}, groups, axes, how) {
  const isNumeric = values.map(amountOf).every(Number.isFinite);
  const series = seriesOf(groups, axes, point => (isNumeric ? amountOf(point.values[name]) : point.values[name]));
  if (isNumeric) series.forEach(one => one.data.sort(byValue));
  const typed = amount => values.find(value => amountOf(value) === amount);
  const axis = isNumeric ? {format : typed, ticks : true} : {format : String, categories : values};
  return curves(series, {title : name, ...axis}, {...how, joined : isNumeric && kind !== "seed"});
}

// Names have no order, and may be long.
function barsAlong(groups, axes, how) {
  const MOST_BARS = 64;
  const bar = (name, point) => ({
    label : pointLabel(point, axes) + (point.chosen ? " (the choice)" : ""),
    parts : [ {name, seconds : point.simulated_seconds} ],
    range : point.range_seconds,
  });
  const rows = groups.flatMap(([ name, points ]) => points.map(point => bar(name, point)));
  return element("div", bars(rows.slice(0, MOST_BARS), how), faint(cutShort(MOST_BARS, rows.length)));
}

function priceSection(groups, axes, how) {
  const priced = groups.map(([ label, points ]) => [label, points.filter(point => point.price > 0)]);
  const series = seriesOf(priced, axes, point => point.price).filter(one => one.data.length);
  if (!series.length) return null;
  return section("Time against price", null,
                 curves(series, {title : "price", format : count}, {...how, joined : false}));
}

// Both charts have the same series, so a colour means the same in each. The choice is never among those left out.
// Points that differ only in a seed are one machine, which is as slow as the slowest of them.
function chartsAlong(axis, sweep, points) {
  const axes = sweep.axes.filter(one => one === axis || one.kind !== "seed");
  const others = axes.filter(one => one !== axis);
  const machines = pointsBy(points, axes).map(([, seeds ]) => seeds.reduce(slowerOf));
  const all = pointsBy(machines, others);
  const hasChoice = ([, group ]) => group.some(point => point.chosen);
  const shown = distinct([...all.filter(hasChoice), ...all ]).slice(0, COLOURS.length);
  const groups = all.filter(group => shown.includes(group));
  const limit = sweep.deadline_seconds ? {name : "deadline", seconds : sweep.deadline_seconds} : null;
  const how = {limit, colours : palette()};
  const isOrdered = prefixFor(axis) && axis.values.every(value => /^[\d.+-]/.test(value));
  const prices = priceSection(groups, axes, how);
  const notes = present(
      all.length > groups.length &&
          `These are ${groups.length} of ${count(all.length)} combinations of the other values.`,
      axes.length < sweep.axes.length && "Each time is that of the slowest seed.",
      all.some(hasChoice) && (isOrdered || prices) && "A large, filled point is the choice.",
  );
  const chart = isOrdered ? curvesAlong(axis, groups, axes, how) : barsAlong(groups, axes, how);
  const charts = pair(section(`Time against ${axis.name}`, null, chart), prices);
  return element("div", charts, faint(notes.join(" ")));
}

function pointFigures(point, deadline) {
  if (point.error) return [ point.status, "", "", "", "", point.error ];
  const time = point.simulated_seconds;
  const remarks = present(
      point.chosen && "the choice",
      time > deadline && "too slow",
      point.difference && "not combined",
  );
  const cost = [ count(point.nodes), point.price && count(point.price) ];
  return [
    seconds(time),
    rangeText(point.range_seconds),
    share(point.mpi_seconds, playedOf(point)),
    ...cost,
    remarks.join(", "),
  ];
}

function pointSection({axes, points, deadline_seconds : deadline}) {
  const MOST_ROWS = 1000;
  const row = point => ({
    cells : [...axes.map(axis => point.values[axis.name]), ...pointFigures(point, deadline) ],
    kind : point.error    ? "bad"
           : point.chosen ? "chosen"
                          : "",
  });
  const rows = points.filter((point, i) => i < MOST_ROWS || point.chosen).map(row);
  const titles = [...axes.map(axis => axis.name), "time", "range", "in MPI", "nodes", "price", "" ];
  return section("The points", cutShort(MOST_ROWS, points.length), table(titles, rows, axes.length));
}

function chartSection(sweep) {
  const points = sweep.points.filter(point => !point.error);
  const axes = [...sweep.axes ].reverse();
  const names = axes.map(axis => axis.name);
  const draw = index => chartsAlong(axes[index], sweep, points);
  return axes.length > 0 && points.length > 0 && element("section", chooser("Against", names, draw));
}

function sweepPage(sweep) {
  const blanks =
      sweep.axes.filter(axis => axis.kind === "argument").map(axis => [`{${axis.name}}`, someOf(axis.values)]);
  return {
    subject : `a sweep of ${commandText(sweep.command) ?? "a program"}`,
    answer : sweep.answer,
    setup : setupSection([ {command : sweep.command}, ...sweep.points ], blanks),
    sections : [ chartSection(sweep), pointSection(sweep) ],
  };
}
