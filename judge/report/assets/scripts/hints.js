// Hint experiments, on the page of the trial whose failure they were to explain.

const ARMS = { none: "No hint", placebo: "Placebo", hint: "Hint" };
const inPoints = (share) => `${share < 0 ? "−" : "+"}${Math.abs(Math.round(share * 100))}`;

function experimentCard(experiment) {
  const { arms, lift, lift_interval: interval } = experiment;
  const passes = (arm) => `${arm.passes} of ${arm.trials} passed${arm.unscored ? `, ${arm.unscored} unscored` : ""}`;
  return h(".card",
    h(".row.spread", h("h3", "Hint experiment"), badge(experiment.result === "supported" ? "solved" : "unjudged", sentence(experiment.result))),
    experiment.hypothesis && [eyebrow("Hypothesis"), h("p.prose", experiment.hypothesis)],
    eyebrow("Hint"), h("p.prose", experiment.hint),
    facts(Object.entries(arms).map(([name, arm]) => [ARMS[name], passes(arm)])),
    h("p.small", experiment.reason),
    lift != null && h("p.soft.small",
      `Lift over the better control: ${inPoints(lift)} points (95% interval ${inPoints(interval[0])} to ${inPoints(interval[1])}). `,
      `p = ${experiment.p_adjusted.toPrecision(2)}, corrected for ${count(experiment.hypotheses, "hint")}.`));
}

TRIAL_CARDS.push((_, detail) => detail.experiments.map(experimentCard));
