// Why agents failed: families found in the judges' own words, and the user's fixed labels.

function familyCard(family) {
  return h("article.card",
    h("h3", link(family.name, "trials", { family: family.id })),
    h("p.soft.small", `${count(total(family.shapes), "trial")} in ${count(family.tasks, "task")}`),
    meter(family.shapes),
    family.description && [eyebrow("In short"), h("p", family.description)],
    eyebrow("In the judge's words"),
    family.examples.map((id) => trialsById.get(id)).map((trial) => h(".example.small", shorten(trial.hypothesis, 260), h("div", trialLink(trial)))));
}

function criteriaTable(criteria) {
  const reliability = (criterion) => (criterion.folded.length ? `Under 0.5: ${criterion.folded.map(words).join(", ")}`
    : criterion.kappa == null ? "Not measured" : decimal(criterion.kappa));
  return table([
    ["Label", (criterion) => sentence(criterion.name)],
    ["Trials that fail it", (criterion) => countLink(criterion.failed, { criterion: criterion.name }), true],
    ["Answered", (criterion) => whole(criterion.answered), true],
    ["Agreement (κ)", reliability],
  ], criteria);
}

function familiesView() {
  const { families, criteria } = index;
  const naming = index.families_named_by ? `${index.families_named_by} named them.` : "With -m, a model names them.";
  const bars = families.map(({ id, name, shapes }) => ({ label: shorten(name, 56), shapes, query: { family: id } }));
  return [
    heading("Failure families", `The judges' hypotheses, grouped by the words that they share. No list of categories was given. ${naming}`),
    families.length ? h(".stack",
      families.length > 1 && shapeChart("Trials in each family", bars, true),
      h(".pair", families.map(familyCard))) : empty("No verdict here gives a hypothesis about a failure."),
    criteria.length > 0 && section("Your rubric's labels", "A label on which raters agree with κ under 0.5 is not reliable enough to stand alone, and is folded into Other.", criteriaTable(criteria)),
  ];
}

VIEWS.set("families", { title: "Failures", shown: () => index.families.length || index.criteria.length, render: familiesView });
