// The page of a comparison.

const rangeOfCase = one => one.range_seconds ?? [one.least_seconds, one.most_seconds];

function caseSection({cases, baseline}) {
  const whole = cases[baseline].simulated_seconds;
  const change = one => (100 * (one.simulated_seconds / whole - 1)).toFixed(1).replace(/^(?!-)/, "+") + "%";
  const figures = one => [
    seconds(one.simulated_seconds),
    rangeText(rangeOfCase(one)),
    one.verdict !== "baseline" && whole > 0 && change(one),
    count(one.run.nodes),
    one.run.price && count(one.run.price),
  ];
  const rows = cases.map(one => ({
    cells: [one.label, one.verdict, ...(one.run ? figures(one) : [])],
    kind: one.run ? "" : "bad",
  }));
  return element("section", table(["case", "verdict", "time", "range", "change", "nodes", "price"], rows, 2));
}

function partSection(title, note, parts, cases, hasRanges) {
  if (!parts?.length) return null;
  const basis = cases.some(one => one.run && !isWhole(one.run)) ? " It is of the steps that were simulated." : "";
  const rows = cases.map((one, i) => ({
    label: one.label,
    text: one.run ? undefined : one.verdict,
    range: hasRanges && one.run && isWhole(one.run) ? rangeOfCase(one) : null,
    parts: parts.map(part => ({name: part.name, seconds: part.seconds[i] ?? 0})),
  }));
  const figures = rows
    .filter(row => !row.text)
    .map(row => [row.label, ...row.parts.map(part => seconds(part.seconds))]);
  return section(
    title,
    note + basis,
    bars(rows),
    folded("The figures", table(["case", ...parts.map(part => part.name)], figures)),
  );
}

function differenceSection(cases) {
  const keys = distinct(cases.flatMap(one => Object.keys(one.run.settings ?? {})));
  const readers = [...SETUP, ...keys.map(key => [key, run => run.settings?.[key]])];
  const rows = readers
    .map(([name, read]) => [name, ...cases.map(one => read(one.run) ?? "")])
    .filter(([, ...values]) => distinct(values).length > 1);
  if (!rows.length) return null;
  return section("What differs", null, table(["", ...cases.map(one => one.label)], rows, Infinity));
}

// A case's range is that of all its runs, and not the one that the run shown found for itself.
function caseNotes(one) {
  const range = rangeText(rangeOfCase(one));
  const restated = note => (note.label !== "range" ? note : range && {...note, text: range + rangeCauses(one.run)});
  return noteSection({...one.run, notes: one.run.notes?.map(restated).filter(Boolean)});
}

function comparisonPage(comparison) {
  const {cases, command} = comparison;
  const good = cases.filter(one => one.run);
  const details = i =>
    element("div", element("h2.case", good[i].label), caseNotes(good[i]), runPictures(good[i].run));
  return {
    subject: `a comparison for ${commandText(command) ?? "a program"}`,
    answer: comparison.answer,
    setup: setupSection(good.length ? good.map(one => one.run) : [{command}]),
    sections: [
      caseSection(comparison),
      pair(
        partSection("Where the time goes", ABOUT_TIME, comparison.by_call, cases, true),
        partSection("The critical path", ABOUT_PATH, comparison.by_cause, cases, false),
      ),
      phaseSection(good.map(one => ({...one, range: rangeOfCase(one)}))),
      differenceSection(good),
      good.length > 0 &&
        element(
          "section",
          chooser(
            "A closer look at",
            good.map(one => one.label),
            details,
            true,
          ),
        ),
    ],
  };
}
