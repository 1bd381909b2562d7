// The review app: the queue, and the form that puts the model's question to a reviewer.

const drafts = new Map();
const queuedItem = (key) => index.trials.find((trial) => trial.key === key) ?? index.audits.find((audit) => audit.key === key);
const itemAddress = (item) => address(item.id ? ["trial", item.id] : ["audit", item.key]);
const nextInQueue = (except) => queuedItem(index.review.queue.find(({ key }) => key !== except)?.key);

function queueView() {
  const { reviewer, senior, blind, sample, queue, labelled, settled } = index.review;
  const order = sample ? "A seeded random sample." : blind
    ? "Overturned, unsure and disputed items come first, shuffled with as many others so that a place in the queue gives no verdict away."
    : "Overturned, unsure and disputed items come first.";
  const rows = (entries) => table([
    ["Item", ({ item, reason }) => [h("a", { href: itemAddress(item) }, item.name ?? item.task), " ", reason && tag(reason)]],
    ["Task", ({ item }) => item.task],
    ["Question", ({ item }) => (!item.id ? "Is the task sound?" : item.passed ? "Was the work done?" : "Is the failure the agent's own?")],
  ], entries.map((entry) => ({ ...entry, item: queuedItem(entry.key) })));
  return [
    heading(queue.length ? `${count(queue.length, "item")} to review` : "Nothing left to review",
      `Reviewing as ${reviewer}${senior ? ", senior" : ""}${blind ? ", blind" : ", with verdicts shown"}. You have labelled ${whole(labelled)}; ${whole(settled)} settled in all. ${order}`),
    queue.length > 0 && h(".stack", h("div", h("a.button.primary", { href: itemAddress(nextInQueue()) }, "Start reviewing")), firstOf(queue, 50, rows)),
  ];
}

async function submitLabel(item, answers) {
  useIndex(await askServer(`label/${item.key}`, answers));
  drafts.delete(item.key);
  await render();
  document.getElementById("next")?.focus();
}

function labelForm(item, { questions }) {
  // The page is rebuilt on each move through the evidence, and what was typed must outlive that.
  if (!drafts.has(item.key)) drafts.set(item.key, { answers: {}, note: "" });
  const draft = drafts.get(item.key);
  const asked = (question) => question.after == null || draft.answers.answer === question.after;
  const sync = () => fieldsets.forEach((fieldset, at) => { fieldset.hidden = fieldset.disabled = !asked(questions[at]); });
  const fieldsets = questions.map(({ name, text, choices }) => h("fieldset", h("legend", text), Object.entries(choices).map(([value, label]) =>
    h("label.choice", h("input", { type: "radio", name, value, required: "", checked: draft.answers[name] === value && "", onchange: () => { draft.answers[name] = value; sync(); } }), label))));
  sync();
  const problem = h("div", { role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    const answers = Object.fromEntries(questions.filter(asked).map(({ name }) => [name, draft.answers[name]]));
    submitLabel(item, { answers, note: draft.note }).catch((error) => fill(problem, notice(h("b", "Not saved. "), error.message)));
  };
  return h("form", { onsubmit }, fieldsets,
    h("label", h("b", "Why?"), h("textarea", { rows: 3, maxlength: 10000, oninput: (event) => { draft.note = event.target.value; } }, draft.note)),
    problem, h("button.primary", { type: "submit" }, "Save label"));
}

function reviewCard(item, detail) {
  if (!detail.form) return null;
  const next = nextInQueue(item.key);
  const onward = (spec, text) => h(spec, { id: "next", href: next ? itemAddress(next) : address("queue") }, next ? text : "Back to the queue");
  const guides = Object.entries(detail.form.guides).map(([title, text]) => fold(h("b", title), () => h("pre", text)));
  if (detail.form.labelled) {
    return h(".card", h("p.row.spread", h("b", "Your label is saved."), onward("a.button.primary", "Next item")),
      fold(h("b", "Change it"), () => labelForm(item, detail.form), drafts.has(item.key)), guides);
  }
  return h(".card", h(".row.spread", eyebrow(`Your review, as ${index.review.reviewer}`), next && onward("a.small", "Skip")), h("p", labelForm(item, detail.form)), guides);
}

VIEWS.set("queue", { title: "Queue", shown: () => index.review, render: queueView });
