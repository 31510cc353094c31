// The list of groups. It is cut into chunks, of which only those near the screen have content.

import { get, whenChanged } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { drawGroup } from "./group.js";
import { forget } from "./pictures.js";

const CHUNK = 10;
const LONG = 1000;
const FILES = 12;
const GROUP_HEIGHT = 430;
const MOST_HEIGHT = 15e6; // browsers cannot scroll much further

const mounted = new Set();
const filesShown = new Map();

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) mount(target);
      else if (!target.contains(document.activeElement)) unmount(target);
    }
  },
  { rootMargin: "1500px 0px" },
);

/** The groups that the filters select: their `total`, and `keys(start)` for each chunk. */
export async function findGroups(filters) {
  const first = await get("ids", { ...filters, count: CHUNK });
  const later = (start) => get("ids", { ...filters, list: first.list, start, count: CHUNK });
  return { total: first.total, keys: async (start) => (start ? await later(start) : first).keys };
}

export async function showGroups(found) {
  observer.disconnect();
  mounted.forEach(unmount);
  const height = Math.min(GROUP_HEIGHT, MOST_HEIGHT / found.total);
  const chunkAt = (start) => {
    const chunk = el("div.chunk", { found, start });
    chunk.style.height = `${Math.min(CHUNK, found.total - start) * height}px`;
    observer.observe(chunk);
    return chunk;
  };
  const first = found.total && chunkAt(0);
  fill(byId("groups"), first);
  if (!first) return;
  await mount(first);
  // The rest of a long list takes a while to lay out, so the first screen is painted before it.
  if (found.total > LONG) await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  if (!first.isConnected) return;
  const rest = new DocumentFragment();
  for (let start = CHUNK; start < found.total; start += CHUNK) rest.append(chunkAt(start));
  first.after(rest);
}

function mount(chunk) {
  if (!mounted.has(chunk)) {
    mounted.add(chunk);
    chunk.loaded = load(chunk);
  }
  return chunk.loaded;
}

function unmount(chunk) {
  if (!mounted.delete(chunk) || !chunk.firstChild) return;
  chunk.style.height = `${chunk.offsetHeight}px`;
  forget(chunk);
  chunk.replaceChildren();
}

async function load(chunk) {
  const turn = (chunk.turn = Symbol());
  chunk.keys ??= await chunk.found.keys(chunk.start);
  const ids = chunk.keys.map((key) => `${key}.${filesShown.get(key) ?? FILES}`);
  const { groups } = await get("groups", { ids });
  if (!mounted.has(chunk) || turn !== chunk.turn) return;
  groups.forEach((group, number) => {
    const element = chunk.children[number] ?? chunk.appendChild(el("article.group"));
    drawGroup(element, group, () => {
      filesShown.set(group.key, group.files.length + 4 * FILES);
      load(chunk);
    });
  });
  chunk.style.height = "";
}

whenChanged(() => Promise.all([...mounted].map(load)));

/** The group before or after this one, or without one the first on screen. */
export async function neighbour(element, step) {
  if (!element) {
    const groups = [...document.querySelectorAll(".group")];
    return groups.find((group) => group.getBoundingClientRect().bottom > 200);
  }
  const side = step > 0 ? "nextElementSibling" : "previousElementSibling";
  if (element[side]) return element[side];
  const chunk = element.parentElement[side];
  if (chunk) await mount(chunk);
  return step > 0 ? chunk?.firstElementChild : chunk?.lastElementChild;
}
