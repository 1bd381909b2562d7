// Building blocks. Strings become text nodes and nothing else, so no evidence is ever parsed as markup.

const TERMINAL_ESCAPES = /\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]/g;
const printable = (value) => String(value).replace(TERMINAL_ESCAPES, "");

/** h("a.button", {href}, "text"): `spec` is a tag with classes; the attributes may be left out. */
function h(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  return fill(element, rest);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false && child !== "") element.append(child instanceof Node ? child : printable(child));
  }
  return element;
}

function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return `#/${[path].flat().map(encodeURIComponent).join("/")}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}
const link = (text, path, query) => h("a", { href: address(path, query) }, text);
const trialLink = (trial) => link(trial.name, ["trial", trial.id]);
const countLink = (n, query) => (n ? link(whole(n), "trials", query) : h("span.soft", "0"));

const NONE = "–";
const whole = (n) => (n == null ? NONE : Math.round(n).toLocaleString("en"));
const count = (n, noun, plural = `${noun}s`) => `${whole(n)} ${n === 1 ? noun : plural}`;
const decimal = (x, digits = 2) => (x == null ? NONE : x.toFixed(digits));
const dollars = (x) => (x == null ? NONE : `$${x >= 0.1 || !x ? x.toFixed(2) : +x.toPrecision(2)}`);
const words = (name) => name.replaceAll("_", " ");
const sentence = (name) => words(name).replace(/^./, (first) => first.toUpperCase());
const shorten = (text, most) => printable(text.length > most ? `${text.slice(0, most - 1)}…` : text);

function percent(share) {
  if (share == null) return NONE;
  // Rounding must not turn "nearly all" into "all", or "a few" into "none".
  if (share > 0.995 && share < 1) return ">99%";
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

function duration(seconds) {
  if (seconds == null) return NONE;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const SHAPES = {
  solved: "Solved", almost: "Almost", far: "Far", timeout: "Timeout", ungraded: "Ungraded miss",
  FP: "False pass", FN: "False fail", unread: "Not read", unjudged: "Unjudged", hidden: "Hidden",
};
const STATUSES = { undecided: "Undecided", not_run: "Not run", no_evidence: "No evidence", judge_failed: "Judge failed" };

const tinted = (colour) => ({ style: { "--swatch": `var(--${colour})` } });
const badge = (colour, text = SHAPES[colour]) => h("span.badge", h("span.swatch", tinted(colour)), text);
const shapeBadge = (trial) => badge(trial.shape, STATUSES[trial.status]);
const tag = (text, caution = false) => h(caution ? "span.tag.caution" : "span.tag", text);
const notice = (...content) => h("p.notice", content);
const empty = (text) => h("p.empty", text);
const eyebrow = (text) => h("p.eyebrow", text);
const heading = (title, lede) => [h("h1", title), lede && h("p.lede", lede)];
const section = (title, lede, ...content) => h("section", h("h2", title), h("p.lede", lede), h(".stack", content));
const facts = (pairs) => h("dl.facts", pairs.filter(([, value]) => value != null).map(([name, value]) => h("div", h("dt", name), h("dd", value))));
const tile = (label, value, detail, href) => h(href ? "a.card.tile" : ".card.tile", { href }, label, h("b", value), h("small", detail));

/** A column is [title, cell(row), numeric]. */
function table(columns, rows) {
  const cell = (name, numeric) => (numeric ? `${name}.num` : name);
  return h(".card.scroll", h("table",
    h("thead", h("tr", columns.map(([title, , numeric]) => h(cell("th", numeric), { scope: "col" }, title)))),
    h("tbody", rows.map((row) => h("tr", columns.map(([, value, numeric]) => h(cell("td", numeric), value(row))))))));
}

/** The first `most` items, with a button for the rest. */
function firstOf(items, most, render) {
  const holder = h(".stack");
  const show = (n) => fill(holder, render(items.slice(0, n)), n < items.length &&
    h("div", h("button", { type: "button", onclick: () => show(n + 200) }, `Show more (${whole(items.length - n)} left)`)));
  return show(most);
}

function tabs(label, entries, current) {
  return h("nav.tabs", { "aria-label": label }, entries.map(([key, title, href]) =>
    h("a", { href, "aria-current": key === current && "true", "data-focus": `${label}:${key}` }, title)));
}

/** A disclosure whose body is built when it is first opened. */
function fold(summary, body, open = false) {
  const holder = h(".fold-body");
  const build = () => holder.hasChildNodes() || fill(holder, body());
  if (open) build();
  return h("details.fold", { open: open && "", ontoggle: build }, h("summary", summary), holder);
}
