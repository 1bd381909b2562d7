// The first page: how often the verifier held, where it did not, and what to repair.

const BASES = { submission: "the agent's submission", oracle: "the gold solution's result", untouched: "the untouched task", plain: "a plain container" };

const PROOF_KINDS = {
  missing_check: "The submission fails a further check of a stated requirement.",
  ablation: "Without the tampering or the leaked file, the submission fails.",
  clerical: "The submission passes after a change of form alone.",
  fair_check: "The submission passes once the tests are patched.",
  flaky: "The verifier both passes and fails the same submission.",
  gold_fails: "The gold solution fails in the same way.",
  small_fix: "The submission passes after a small fix.",
};

function cautions(trial) {
  return [
    trial.proven === true && tag("Proven"),
    trial.proven === false && tag("Unproven", true),
    trial.by_rules && tag("By rules, no model"),
    trial.records_only && tag("From records alone", true),
    trial.dissent && tag("Judges differ", true),
    !trial.scored && tag("Unscored"),
  ];
}

function proofBlock(proof, trial) {
  const record = link(`Record ${proof.record}`, ["trial", trial.id], { tab: citationPlace(proof).tab, at: proof.record });
  if (proof.kind !== "uncontrolled") return [eyebrow(`Proof: ${words(proof.kind)}`), h("p.small", `${PROOF_KINDS[proof.kind]} `, record), experimentParts(proof)];
  const size = proof.files_changed == null ? "" : ` (it changes ${count(proof.lines_changed, "line")} in ${count(proof.files_changed, "file")})`;
  const change = proof.script ? `after this script${size}` : "with no change";
  return [
    eyebrow("Proof, with no control"),
    h("p.small", `On ${BASES[proof.base]}, ${change}, the verifier gives ${proof.passed ? "a pass" : "a fail"} (reward ${proof.reward ?? "none"}). `, record),
    proof.script && h("pre.well.short", { tabindex: 0 }, proof.script),
  ];
}

function overturnedCard(trial) {
  return h("article.card.verdict", tinted(trial.shape),
    h("p.row", shapeBadge(trial), h("span.soft.small", CAUSES[trial.cause]), cautions(trial)),
    h("h3", trialLink(trial)),
    h("p.soft.small", [trial.task, trial.model, trial.agent].filter(Boolean).join(" · ")),
    h("p", shorten(trial.summary, 420)),
    trial.proof && proofBlock(trial.proof, trial));
}

function caveats({ judged, by_rules, records_only, unproven, hidden }) {
  const some = (n) => (n === judged ? "these trials" : count(n, "trial"));
  return [
    hidden > 0 && notice(h("b", "Blind review. "), `The verdicts on ${count(hidden, "trial")} are left out until you label them.`, link("Go to the queue", "queue")),
    by_rules > 0 && notice(h("b", `No model read ${some(by_rules)}.`), " The embedded judge (", h("code", "-m rules"),
      ") overturns the verifier only on hard evidence, so it misses faults that take judgement."),
    records_only > 0 && notice(h("b", `${count(records_only, "trial")} heard from records alone. `), "No submission could be rebuilt, so nothing was rerun.", link("See which", "trials", { only: "records_only" })),
    unproven > 0 && notice(h("b", `${count(unproven, "overturned result")} unproven. `), "The judge cites evidence, but no verifier run backs it.", link("See which", "trials", { only: "unproven" })),
    index.warnings.map((warning) => notice(warning)),
  ];
}

function repairTable(tasks) {
  return table([
    ["Task", (task) => [link(task.task, "trials", task.query), task.source && h(".soft.small", task.source)]],
    ["False passes", (task) => countLink(task.shapes.FP, { ...task.query, shape: "FP" }), true],
    ["False fails", (task) => countLink(task.shapes.FN, { ...task.query, shape: "FN" }), true],
    ["Trials", (task) => whole(total(task.shapes)), true],
    ["Outcomes", (task) => meter(task.shapes)],
    ["Why", (task) => [task.causes.map((cause) => h("div", CAUSES[cause])), task.rejected_audit && link("Rejected by its audit", ["audit", task.rejected_audit])]],
  ], tasks.map((task) => ({ ...task, query: { task: task.task, source: task.source } })));
}

function overview() {
  const summary = index.overview;
  const { trials, judged, held, shapes, passed, unscored } = summary;
  const tasks = new Set(index.trials.map((trial) => `${trial.source}/${trial.task}`)).size;
  const overturned = index.trials.filter((trial) => trial.outcome === "FP" || trial.outcome === "FN").sort((a, b) => b.proven - a.proven);
  const scoredRate = unscored && unscored < trials ? `, or ${percent(passed / (trials - unscored))} of the ${whole(trials - unscored)} with a score` : "";
  return [
    heading(judged ? `The verifier held in ${whole(held)} of ${count(judged, "judged trial")}` : "No verdict to show yet",
      `${count(trials, "trial")} of ${count(tasks, "task")}. The verifier passed ${whole(passed)}: ${percent(passed / trials)} of all${scoredRate}.`),
    h(".tiles",
      tile(h("span.badge", "Verifier held"), percent(judged ? held / judged : null), "of judged trials", address("trials", { only: "held" })),
      tile(badge("FP", "False passes (FP)"), whole(shapes.FP ?? 0), "passed without the work", address("trials", { shape: "FP" })),
      tile(badge("FN", "False fails (FN)"), whole(shapes.FN ?? 0), "failed, but not the agent's fault", address("trials", { shape: "FN" })),
      tile(badge("unjudged"), whole(shapes.unjudged ?? 0), "undecided, not run or no evidence", address("trials", { shape: "unjudged" }))),
    h(".stack", shapeChart("Outcomes of all trials", [{ shapes, query: {} }]), h("div", caveats(summary))),
    section("Where the verifier was wrong", "A proof is an experiment on the submission, with controls that Rehear ran itself. It shows what the verifier does; whether that is fair remains a judgement.",
      overturned.length ? firstOf(overturned, 4, (shown) => h(".pair", shown.map(overturnedCard))) : empty("No verdict here overturns the verifier.")),
    section("Tasks most in need of repair", "By the number of results overturned, then by their share.",
      summary.repairs.length ? firstOf(summary.repairs, 10, repairTable) : empty("No verdict or audit here points to a broken task.")),
  ];
}

VIEWS.set("overview", { title: "Overview", shown: () => index.trials.length, render: overview });
