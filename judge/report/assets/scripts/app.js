// Routing and the frame. The address alone decides what is shown, so every view can be linked to.

const main = document.getElementById("main");
let shown = { path: null, turn: 0 };

function currentRoute() {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, id = ""] = path.split("/");
  const first = [...VIEWS].find(([, view]) => view.shown?.())[0];
  return { path, name: name || first, id: new URLSearchParams(`id=${id}`).get("id"), query: Object.fromEntries(new URLSearchParams(search)) };
}

async function contentOf(view, route) {
  if (!view || (view.shown && !view.shown())) return heading("No such page", "This report has no view at that address.");
  try {
    return await view.render(route);
  } catch (error) {
    console.error(error);
    return heading("This page cannot be shown", error.message);
  }
}

async function render() {
  const route = currentRoute();
  const view = VIEWS.get(route.name);
  const turn = ++shown.turn;
  const content = await contentOf(view, route);
  if (turn !== shown.turn) return;
  const focus = document.activeElement?.dataset.focus;
  const samePage = route.path === shown.path;
  const scrolled = samePage ? scrollY : 0;
  fill(document.getElementById("nav"), [...VIEWS].filter(([, each]) => each.shown?.()).map(([name, each]) =>
    h("a", { href: address(name), "aria-current": name === (view?.under ?? route.name) && "page" }, each.title)));
  fill(main, content);
  drawCharts();
  document.title = `${main.querySelector("h1").textContent} · Rehear`;
  scrollTo(0, scrolled);
  const kept = samePage && focus && main.querySelector(`[data-focus="${CSS.escape(focus)}"]`);
  if (shown.path !== null) (kept || main).focus({ preventScroll: true });
  showTarget();
  shown.path = route.path;
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  fill(document.getElementById("theme"), dark ? "Light" : "Dark").setAttribute("aria-label", `Use the ${dark ? "light" : "dark"} theme`);
}

function start() {
  useIndex(BOOT.index);
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  setTheme(prefersDark.matches);
  prefersDark.onchange = () => { setTheme(prefersDark.matches); render(); };
  document.getElementById("theme").onclick = async (event) => {
    setTheme(document.documentElement.dataset.theme !== "dark");
    await render();
    event.target.focus();
  };
  document.getElementById("skip").onclick = () => main.focus();
  addEventListener("keydown", (event) => {
    const search = document.getElementById("search");
    if (event.key !== "/" || !search || event.target.matches("input, select, textarea")) return;
    event.preventDefault();
    search.focus();
  });
  addEventListener("hashchange", render);
  fill(document.getElementById("footer"), `Rehear ${index.version}, ${index.created_at.slice(0, 10)}.`, index.judges.length > 0 && ` Judged by ${index.judges.join(", ")}.`);
  render();
}

start();
