// The evidence beside a verdict, and the way from a citation to its highlighted quote.

const STEP_PART = /^\[(reasoning|call [^\n]*|result(?:, flagged as an error)?|observation)\]$\n?/gm;
const MOST_NUMBERED_LINES = 5000;

/** Where `quote` is in `text`, as [start, end]. Spacing may differ, as it may when citations are checked. */
function locate(text, quote, from = 0) {
  const wanted = printable(quote).replace(/\s+/g, "");
  const tail = text.slice(from);
  const at = wanted ? tail.replace(/\s+/g, "").indexOf(wanted) : -1;
  if (at < 0) return null;
  const span = [];
  let seen = 0;
  for (const word of tail.matchAll(/\S+/g)) {
    const [first, last] = [at - seen, at + wanted.length - seen];
    if (first >= 0 && first < word[0].length) span.push(from + word.index + first);
    if (last <= word[0].length) return [...span, from + word.index + last];
    seen += word[0].length;
  }
  return null;
}

/** text[start:end], with the part inside `span` marked. */
function marked(text, span, start = 0, end = text.length) {
  const [from, to] = span ? [Math.max(span[0], start), Math.min(span[1], end)] : [0, 0];
  return from < to ? [text.slice(start, from), h("mark", text.slice(from, to)), text.slice(to, end)] : text.slice(start, end);
}

function stepBody(text, span) {
  const parts = [{ start: 0 }];
  for (const match of text.matchAll(STEP_PART)) {
    parts.at(-1).end = match.index;
    parts.push({ name: match[1], start: match.index + match[0].length });
  }
  return parts.filter((part) => part.name || text.slice(part.start, part.end).trim()).map(({ name, start, end }) => h("div",
    name && h("p.part-name", name),
    h(name && name !== "reasoning" ? "pre.well" : "pre", marked(text, span, start, end))));
}

function linesOf(text, span, classOf = () => "") {
  const lines = text.replace(/\n$/, "").split("\n");
  if (lines.length > MOST_NUMBERED_LINES) return marked(text, span);
  let start = 0;
  return lines.map((line, at) => h(`span.line${classOf(line)}`, { "data-line": at + 1 }, marked(text, span, start, (start += line.length + 1) - 1)));
}

/** What the step said and did, without what came back, unless there is nothing else. */
function stepGist(text) {
  const bare = (part) => part.replace(STEP_PART, "").trim();
  const own = text.split(/^\[(?:result|observation)[^\n]*\]$/m, 1)[0];
  return shorten(bare(own) || bare(text), 160);
}

// An entry is one fold of a tab: {at, title, gist, text, body(text, span)}.
const stepEntry = (step) => ({
  at: step.trial ? `${step.trial}/${step.number}` : `${step.number}`, text: step.text, body: stepBody,
  title: `${step.trial ? `${step.trial} ` : ""}${step.number} ${step.source}`, gist: stepGist(step.text),
});
const fileEntry = ([name, text]) => ({ at: name, title: name, text, body: (shown, span) => h("pre.well.numbered", linesOf(shown, span)) });
const recordEntry = (record) => ({
  at: record.id, title: record.id, text: record.output,
  gist: [record.passed != null && (record.passed ? "passes" : "does not pass"), shorten(record.command || `on ${BASES[record.base]}`, 160)].filter(Boolean).join(" · "),
  body: (shown, span) => [record.command && [h("p.part-name", `run on ${BASES[record.base]}`), h("pre.well", record.command)], h("p.part-name", "output"), h("pre.well", marked(shown, span))],
});
const diffClass = (line) => (/^\+(?!\+\+ )/.test(line) ? ".added" : /^-(?!-- )/.test(line) ? ".removed" : "");
const changeEntry = (change) => ({
  at: change.path, title: change.path, text: change.diff, gist: `${change.kind}, +${change.lines_added} −${change.lines_removed}`,
  body: (shown) => (shown ? h("pre.well", linesOf(shown, null, diffClass)) : h("p.soft.small", "No diff: the file is binary, empty or very large.")),
});

const isVerifierFile = (name) => /^trial(s\/[^/]+)?\/(steps\/[^/]+\/)?verifier\//.test(name);
const isVerifierRecord = (id) => /^(rerun\d*|oracle|nop)$/.test(id);

/** [key, title, entries, what to say when there are none]. */
function evidenceTabs(detail, hearing) {
  const files = Object.entries(detail.files);
  const records = (wanted) => hearing.records.filter((record) => isVerifierRecord(record.id) === wanted).map(recordEntry);
  const changesNote = detail.changes ? "The agent changed no file." : "The submission was not rebuilt, so its changes are unknown.";
  return [
    ["steps", "Agent", detail.steps.map(stepEntry), "No trajectory is at hand."],
    ["verifier", "Verifier", [...files.filter(([name]) => isVerifierFile(name)).map(fileEntry), ...records(true)], "No verifier output is at hand."],
    ["changes", "Changes", (detail.changes?.files ?? []).map(changeEntry), changesNote],
    ["files", "Files", files.filter(([name]) => !isVerifierFile(name)).map(fileEntry), "No file is at hand."],
    ["records", "Commands", records(false), "No command was recorded."],
    ["judge", "Judge", hearing.steps.map(stepEntry), hearing.verdict ? "This judge left no trajectory." : "Shown after you have given your label."],
  ];
}

function citationPlace(citation) {
  if (citation.file != null) {
    const lines = citation.start_line == null ? "" : `:${citation.start_line}${citation.end_line > citation.start_line ? `-${citation.end_line}` : ""}`;
    return { tab: isVerifierFile(citation.file) ? "verifier" : "files", at: citation.file, name: citation.file + lines };
  }
  if (citation.record != null) return { tab: isVerifierRecord(citation.record) ? "verifier" : "records", at: citation.record, name: `Record ${citation.record}` };
  const whose = citation.trial ? `${citation.trial}/` : "";
  return { tab: "steps", at: `${whose}${citation.step}`, name: `${citation.trial ?? ""} Step ${citation.step}`.trim() };
}

/** Numbers the citations of a page as they are shown, and remembers the one that the address asks for. */
function citing(route) {
  let number = 0;
  const cite = (citations) => citations.map((citation) => {
    const current = `${++number}` === route.query.cite;
    if (current) cite.current = citation;
    const href = address([route.name, route.id], { hearing: route.query.hearing, cite: number });
    return h("a.citation", { href, "aria-current": current && "true", "data-focus": `cite:${number}` },
      h("b", citationPlace(citation).name), h("code.clamp", shorten(citation.quote, 200)));
  });
  return cite;
}

function findQuote(entry, citation) {
  const text = printable(entry.text);
  const lineStart = text.split("\n", Math.max((citation.start_line ?? 1) - 1, 0)).reduce((sum, line) => sum + line.length + 1, 0);
  return locate(text, citation.quote, lineStart) ?? locate(text, citation.quote);
}

function storedExcerpt(citation) {
  const text = printable(citation.excerpt || citation.quote);
  return h(".fold-body.target",
    notice(h("b", citationPlace(citation).name), " is not at hand in full. This is the excerpt that was stored with the verdict."),
    h("pre.well", marked(text, locate(text, citation.quote))));
}

function evidencePanel(detail, hearing, route, citation, leftOut = []) {
  const all = evidenceTabs(detail, hearing).filter(([key]) => !leftOut.includes(key));
  const wanted = citation ? citationPlace(citation) : route.query;
  const [tab, , entries, whenEmpty] = all.find(([, , listed]) => !wanted.tab && listed.length) ?? all.find(([key]) => key === wanted.tab) ?? all[0];
  const target = entries.find((entry) => entry.at === wanted.at);
  const span = citation && target && findQuote(target, citation);
  const here = (query) => address([route.name, route.id], { hearing: route.query.hearing, ...query });
  const folds = entries.map((entry) => {
    const body = () => [entry.body(printable(entry.text), entry === target ? span : null), h("a.small", { href: here({ tab, at: entry.at }) }, "Link to this")];
    const element = fold([h("b", entry.title), h("span.soft", entry.gist)], body, entry === target || (!wanted.at && entries.length <= 3));
    element.classList.toggle("target", entry === target);
    return element;
  });
  const openAll = () => folds.forEach((element) => { element.open = true; });
  return h(".card.evidence",
    tabs("Evidence", all.map(([key, title]) => [key, title, here({ tab: key })]), tab),
    h(".evidence-body",
      citation && !span && storedExcerpt(citation),
      folds.length ? folds : h("p.soft", whenEmpty),
      tab === "changes" && detail.changes?.omitted > 0 && h("p.soft.small", `And ${count(detail.changes.omitted, "more file")}.`),
      folds.length > 3 && h("button.quiet", { type: "button", onclick: openAll }, "Open all")));
}

function showTarget() {
  const target = document.querySelector(".target");
  if (!target) return;
  const mark = target.querySelector("mark");
  (mark ?? target).scrollIntoView({ block: mark ? "center" : "nearest" });
}
