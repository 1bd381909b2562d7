// What `rehear suite` found: what the benchmarks measure, and how few of them and their tasks are enough.

const titled = (title, ...content) => h(".card", h("h3", title), content);
const marks = (name) => ({ backgroundColor: colour(name), borderColor: colour(name), pointRadius: 5, clip: false });

function componentCharts(components) {
  const [first, second] = components;
  const shown = components.slice(0, 8);
  const points = Object.entries(first.loadings).map(([name, x]) => ({ name, x, y: second?.loadings[name] ?? 0 }));
  const loading = (text) => axis(text, { suggestedMin: 0, suggestedMax: 0, grace: "10%", ticks: { maxTicksLimit: 7 } });
  return h(".pair",
    titled("Variance explained", barChart("Variance explained by each component", shown.map((_, at) => `Component ${at + 1}: ${percent(shown[at].explained)}`), shown.map((each) => each.explained), percentAxis("Share of variance"))),
    titled("Benchmarks on the first two components", chart("Loadings of each benchmark", 320, {
      type: "scatter", plugins: [pointNames], data: { datasets: [{ data: points, ...marks("solved") }] },
      options: { scales: { x: loading("Component 1"), y: loading("Component 2") }, plugins: tooltip(({ raw }) => printable(raw.name)) },
    })));
}

function correlationTable({ benchmarks, correlations, chosen }) {
  const cell = (rho) => h("td", { style: { background: `color-mix(in srgb, var(--${rho < 0 ? "FP" : "solved"}) ${50 * Math.abs(rho) ** 2}%, var(--well))` } }, decimal(rho));
  return h(".card.scroll", h("table.matrix",
    h("thead", h("tr", h("th", "Spearman's ρ"), benchmarks.map((name, at) => h("th", { scope: "col", title: name }, at + 1)))),
    h("tbody", correlations.map((row, at) => h("tr", h("th", { scope: "row" }, `${at + 1} ${benchmarks[at]} `, chosen.includes(benchmarks[at]) && tag("Keep")), row.map(cell))))));
}

function fewTasksTable(benchmarks) {
  return table([
    ["Benchmark", (each) => each.benchmark],
    ["Tasks", (each) => `${each.tasks.length} of ${whole(each.of)}`, true],
    ["ρ, held-out systems", (each) => [!each.reached && tag("Short of the target", true), " ", decimal(each.fidelity.held_out_rho)], true],
    ["With random tasks", (each) => decimal(each.fidelity.held_out_random_rho), true],
    ["Which", (each) => h(".small", each.tasks.join(", "))],
  ], benchmarks);
}

function effectChart(title, effects) {
  const datasets = [
    { type: "scatter", data: effects.map((effect) => ({ x: effect.value, y: effect.name })), ...marks("solved") },
    { type: "bar", data: effects.map((effect) => effect.interval), backgroundColor: colour("ungraded"), barThickness: 2 },
  ];
  const describe = (effect) => `${decimal(effect.value, 3)}, ${intervalText(effect.interval, (end) => decimal(end, 3))}`;
  const y = { type: "category", offset: true, grid: { display: false }, ticks: { color: colour("ink"), autoSkip: false } };
  return effects.length > 0 && titled(title, chart(`${title}: ${effects.map((effect) => `${effect.name} ${describe(effect)}`).join("; ")}`, 70 + 30 * effects.length, {
    type: "bar", data: { labels: effects.map((effect) => effect.name), datasets },
    options: { indexAxis: "y", scales: { x: axis("Effect on the score, with its 95% interval"), y }, plugins: tooltip((mark) => describe(effects[mark.dataIndex])) },
  }));
}

function decileCharts(deciles) {
  const measures = { score: "Mean score", gain: "Gain of the stronger half of the systems", tokens: "Tokens of a trial", cost_usd: "Cost of a trial, in dollars" };
  return h(".pair", Object.entries(measures).filter(([field]) => deciles.some((each) => each[field] != null)).map(([field, title]) =>
    titled(title, chart(`${title}, by decile: ${deciles.map((each) => decimal(each[field])).join(", ")}`, 200, {
      type: "bar", data: { labels: deciles.map((each) => each.decile), datasets: [{ data: deciles.map((each) => each[field]), backgroundColor: colour("solved"), borderRadius: 2 }] },
      options: { scales: { x: axis("Difficulty decile (1 is the easiest)", { grid: { display: false } }), y: { grid: { drawBorder: false } } } },
    }))));
}

function suiteView() {
  const { suite } = index;
  const standsFor = (name) => suite.redundant.filter((each) => each.covered_by === name).map((each) => `${each.benchmark} (${decimal(each.rho)})`).join(", ") || NONE;
  const fit = suite.mixed_model;
  return [
    heading(suite.chosen.length ? `${suite.chosen.length} of ${count(suite.benchmarks.length, "benchmark")} can stand for the suite` : "The suite",
      `From the scores of ${count(suite.systems.length, "system")}. A benchmark stands for another when their rankings of the systems correlate at ±${suite.min_rho} or beyond.`),
    suite.notes.map((note) => notice(note)),
    suite.chosen.length > 0 && h(".stack", table([["Keep", (name) => name], ["It stands for (ρ)", standsFor]], suite.chosen), correlationTable(suite)),
    suite.components.length > 0 && section("What the scores measure", "Principal components of the table of systems by benchmarks.", componentCharts(suite.components)),
    suite.few_tasks.length > 0 && section("Tasks that recover each ranking", "Chosen on some systems, and scored on the others.", fewTasksTable(suite.few_tasks)),
    fit && section("Models and harnesses", `A mixed model with the benchmark as a random intercept. ICC ${decimal(fit.icc)}: the benchmarks' share of the variance that models and harnesses leave.`,
      h(".pair", effectChart("Models", fit.models), effectChart("Harnesses", fit.harnesses))),
    suite.deciles.length > 0 && section("By difficulty", "Tasks in tenths, from the easiest to the hardest.", decileCharts(suite.deciles)),
  ];
}

VIEWS.set("suite", { title: "Suite", shown: () => index.suite, render: suiteView });
