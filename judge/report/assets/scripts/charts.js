// Chart.js, in the page's colours. Links beside each chart lead wherever a click on it does, for the keyboard.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
let undrawn = [];

/** `target(datasetIndex, index)` gives the address that a click on that mark leads to. */
function chart(label, height, config, target) {
  const canvas = h("canvas", { role: "img", "aria-label": label });
  config.options = {
    animation: false, maintainAspectRatio: false, ...config.options,
    plugins: { legend: { display: false }, ...config.options.plugins },
    onClick: (_, [mark]) => { if (mark && target) location.hash = target(mark.datasetIndex, mark.index); },
    onHover: (_, [mark]) => { canvas.style.cursor = mark && target ? "pointer" : ""; },
  };
  undrawn.push(() => new Chart(canvas, config));
  return h(".chart", { style: { height: `${height}px` } }, canvas);
}

function drawCharts() {
  Object.values(Chart.instances).forEach((old) => old.destroy());
  Object.assign(Chart.defaults, { color: colour("soft"), borderColor: colour("line") });
  Object.assign(Chart.defaults.font, { family: colour("sans"), size: 12 });
  undrawn.splice(0).forEach((draw) => draw());
}

const axis = (text, more = {}) => ({ title: { display: true, text }, grid: { drawBorder: false }, ...more });
const percentAxis = (text) => axis(text, { min: 0, max: 1, ticks: { callback: percent, stepSize: 0.25 } });
const tooltip = (label) => ({ tooltip: { callbacks: { label } } });
const shapesIn = (groups) => Object.keys(SHAPES).filter((shape) => groups.some((group) => group.shapes[shape]));
const total = (shapes) => Object.values(shapes).reduce((sum, n) => sum + n, 0);

/** One bar for each group: {label, shapes, query}. Bars are of one length unless `counted`. */
function shapeChart(label, groups, counted = false) {
  const shapes = shapesIn(groups);
  const named = groups.some((group) => group.label);
  const datasets = shapes.map((shape) => ({
    label: SHAPES[shape], backgroundColor: colour(shape), borderColor: colour("card"), borderWidth: { right: 2 },
    borderSkipped: false, barThickness: named ? 24 : 30,
    data: groups.map((group) => (group.shapes[shape] ? group.shapes[shape] / (counted ? 1 : total(group.shapes)) : null)),
  }));
  const describe = (mark) => {
    const own = groups[mark.dataIndex].shapes;
    const n = own[shapes[mark.datasetIndex]];
    return `${mark.dataset.label}: ${count(n, "trial")} (${percent(n / total(own))})`;
  };
  const options = {
    indexAxis: "y",
    scales: {
      x: { ...(counted ? axis("Trials", { ticks: { precision: 0 } }) : percentAxis("Share of trials")), stacked: true, display: named },
      y: { stacked: true, display: named, grid: { display: false, drawBorder: false }, ticks: { color: colour("ink"), autoSkip: false } },
    },
    plugins: { tooltip: { displayColors: false, yAlign: "center", callbacks: { label: describe } } },
  };
  const config = { type: "bar", data: { labels: groups.map((group) => group.label ?? ""), datasets }, options };
  const sum = (shape) => groups.reduce((n, group) => n + (group.shapes[shape] ?? 0), 0);
  return h(".card",
    chart(label, named ? 60 + 42 * groups.length : 34, config, (set, bar) => address("trials", { ...groups[bar].query, shape: shapes[set] })),
    h(".row.legend", shapes.map((shape) => link([badge(shape), " ", h("b", whole(sum(shape)))], "trials", { shape }))));
}

function meter(shapes) {
  const present = shapesIn([{ shapes }]);
  const text = present.map((shape) => `${SHAPES[shape]} ${shapes[shape]}`).join(", ");
  return h(".meter", { role: "img", "aria-label": text, title: text },
    present.map((shape) => h("span", { style: { flex: shapes[shape], background: `var(--${shape})` } })));
}

/** Horizontal bars of one series. */
function barChart(label, names, values, valueAxis, target) {
  const datasets = [{ data: values, backgroundColor: colour("solved"), barThickness: 18, borderRadius: 2 }];
  const y = { grid: { display: false, drawBorder: false }, ticks: { color: colour("ink"), autoSkip: false } };
  const data = { labels: names.map((name) => shorten(name, 48)), datasets };
  return chart(label, 60 + 30 * names.length, { type: "bar", data, options: { indexAxis: "y", scales: { x: valueAxis, y } } }, target);
}

/** Writes each point's `name` beside it, wherever it covers no point and no other name. */
const pointNames = {
  id: "pointNames",
  afterDatasetsDraw(drawn) {
    const { ctx, chartArea } = drawn;
    const taken = drawn.getSortedVisibleDatasetMetas().flatMap((meta) => meta.data.map(({ x, y }) => ({ left: x - 6, right: x + 6, top: y })));
    Object.assign(ctx, { font: `12px ${colour("sans")}`, fillStyle: colour("ink"), textBaseline: "middle", textAlign: "left" });
    drawn.data.datasets.forEach((dataset, set) => dataset.data.forEach((point, at) => {
      const { x, y } = drawn.getDatasetMeta(set).data[at];
      const text = shorten(point.name, 48);
      const width = ctx.measureText(text).width;
      const free = ([left, top]) => top < chartArea.bottom && left > chartArea.left && left + width < drawn.width
        && !taken.some((box) => Math.abs(box.top - top) < 13 && left < box.right && box.left < left + width);
      const [left, top] = [11, -11, 0].flatMap((down) => [[x + 10, y + down], [x - 10 - width, y + down]]).find(free) ?? [];
      if (top == null) return;
      taken.push({ left, right: left + width, top });
      ctx.fillText(text, left, top);
    }));
  },
};
