// The list of groups. It is cut into chunks, of which only those near the screen have content.

import { get, whenChanged } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { drawGroup } from "./group.js";
import { forget } from "./pictures.js";

const CHUNK = 10;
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

export async function showGroups(ids) {
  observer.disconnect();
  mounted.forEach(unmount);
  const height = Math.min(GROUP_HEIGHT, MOST_HEIGHT / ids.length);
  const chunks = [];
  for (let start = 0; start < ids.length; start += CHUNK) {
    const chunk = el("div.chunk", { ids: ids.slice(start, start + CHUNK) });
    chunk.style.height = `${chunk.ids.length * height}px`;
    observer.observe(chunk);
    chunks.push(chunk);
  }
  fill(byId("groups"), chunks);
  if (chunks.length) await mount(chunks[0]);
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
  const ids = chunk.ids.map((id) => `${id}.${filesShown.get(id) ?? FILES}`);
  const turn = (chunk.turn = Symbol());
  const { groups } = await get("groups", { ids });
  if (!mounted.has(chunk) || turn !== chunk.turn) return;
  groups.forEach((group, number) => {
    const element = chunk.children[number] ?? chunk.appendChild(el("article.group"));
    drawGroup(element, group, () => {
      filesShown.set(group.id, group.files.length + 4 * FILES);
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
