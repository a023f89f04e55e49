// The page of one run, and the sections that other pages show for their runs.

// What the range is for, such as ", for the host's noise".
const rangeCauses = run => run.notes?.find(note => note.label === "range")?.text.match(/, for [^;]*/)?.[0] ?? "";

function runAnswer(run) {
  const {time, calls, simulated_seconds: predicted} = run;
  const part = amount => share(amount, playedOf(run));
  const [low, high] = run.range_seconds ?? [predicted, predicted];
  const [largest] = [...(run.critical_path?.parts ?? [])].sort((a, b) => b.seconds - a.seconds);
  const job = `${counted(run.ranks, "rank")} on ${counted(run.nodes, "node")}`;
  const steps = isWhole(run) ? "" : `${counted(run.phases.steps, "step")} of `;
  return [
    `The predicted time is ${seconds(predicted)}, for ${steps}${job}.`,
    high - low > 0.005 * predicted && `Its range is ${rangeText(run.range_seconds)}${rangeCauses(run)}.`,
    run.extrapolation && "It is extrapolated from a recording, and no range covers the error of that.",
    `The mean rank computes for ${part(time.compute_seconds)} of ${isWhole(run) ? "the time" : "what was simulated"} ` +
      `and is in MPI for ${part(time.mpi_seconds)}` +
      (calls.length ? `, most of all in ${calls[0].name} (${part(calls[0].seconds)}).` : "."),
    time.most_compute_seconds > 1.1 * time.compute_seconds &&
      `Ranks compute for ${seconds(time.least_compute_seconds)} to ${seconds(time.most_compute_seconds)}.`,
    time.contention_seconds > 0.005 * playedOf(run) &&
      `Cores wait for each other at the memory for ${part(time.contention_seconds)} of the time.`,
    run.exit_status && `The run ended with status ${run.exit_status}.`,
    largest && `The largest part of the critical path is ${largest.name} (${part(largest.seconds)}).`,
    run.links?.length && `The busiest link sends for ${part(run.links[0].busy_seconds)} of the time.`,
  ];
}

function faultAnswer(fault) {
  const MOST_SHOWN = 12;
  const texts = (fault.stuck ?? []).map(group => group.text);
  const rest = texts.slice(MOST_SHOWN).map(text => element("p", text));
  return [
    `These results are partial. The run did not finish: ${fault.text}.`,
    ...texts.slice(0, MOST_SHOWN),
    rest.length > 0 && folded("More ranks", rest),
  ];
}

function factSection(run) {
  const tallies = Object.entries(run.tallies ?? {}).flatMap(([group, amounts]) =>
    Object.entries(amounts).map(([name, amount]) => [group, name, group === "times" ? seconds(amount) : count(amount)]),
  );
  const helpers = [
    ["progress agents", run.agents?.progress],
    ["NICs", run.agents?.nic],
  ];
  const rows = [
    ...tallies,
    ...helpers
      .filter(([, agent]) => agent?.messages)
      .map(([name, agent]) => ["handled by", name, count(agent.messages)]),
    run.skipped_seconds > 0 && ["skipped", "polling, summed over ranks", seconds(run.skipped_seconds)],
    run.findings && ["check", "findings", count(run.findings.length)],
  ].filter(Boolean);
  return rows.length ? section("What the library did", null, table(["", "", "amount"], rows, 2)) : null;
}

const runPictures = run => [timelineSection(run), pair(matrixSection(run), ...networkSection(run), factSection(run))];

function runPage(run) {
  const settings = Object.entries(run.settings ?? {});
  return {
    subject: `a run of ${commandText(run.command) ?? "a program"}`,
    answer: run.fault ? faultAnswer(run.fault) : runAnswer(run),
    setup: setupSection([run]),
    sections: [
      run.time && pair(timeSection(run), pathSection(run)),
      phaseSection([{label: "", run, range: run.range_seconds}]),
      recordedSection(run),
      ...runPictures(run),
      settings.length > 0 && element("section.settings", folded("Every setting", definitions(settings))),
    ],
  };
}
