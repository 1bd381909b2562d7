// Where the data comes from. The index is read at once; an item's detail only when its page is opened.

const BOOT = JSON.parse(document.getElementById("boot").textContent);
const VIEWS = new Map();
let index, trialsById;

function useIndex(next) {
  index = next;
  trialsById = new Map(index.trials.map((trial) => [trial.id, trial]));
}

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function askServer(path, body) {
  const token = new URLSearchParams(location.search).get("token");
  const headers = { "X-Rehear-Token": token, "Content-Type": "application/json" };
  const response = await fetch(`/api/${path}`, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers })
    .catch(() => { throw new Error("`rehear review` does not answer. Start it again and open the address that it prints."); });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const DETAIL_SOURCES = {
  async file(key) {
    // Details follow this script, so that the first view does not wait for them.
    if (document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
    const packed = document.getElementById(`detail-${key}`);
    if (!packed) throw new Error("This file was cut short. Copy it again.");
    return unpack(packed.textContent);
  },
  // Browsers refuse to fetch from file://, but they do run a script from there.
  folder: (key) => new Promise((resolve, reject) => {
    const script = h("script", { src: `details/${key}.js` });
    script.onload = () => { resolve(unpack(script.dataset.packed)); script.remove(); };
    script.onerror = () => reject(new Error(`details/${key}.js is missing. Keep the report's folder together.`));
    document.head.append(script);
  }),
  server: (key) => askServer(`detail/${key}`),
};

let lastDetail = {};
async function detailOf(item) {
  if (lastDetail.item !== item) lastDetail = { item, detail: await DETAIL_SOURCES[BOOT.source](item.key) };
  return lastDetail.detail;
}
