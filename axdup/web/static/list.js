// The list of groups. It is cut into chunks, of which only those near the screen have content.

import { setPlace } from "./address.js";
import { get, whenChanged } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { drawGroup } from "./group.js";
import { forget } from "./pictures.js";

const CHUNK = 10;
const LONG = 1000;
const GLIMPSE = 100;
const FILES = 12;
const GROUP_HEIGHT = 480;
const MOST_HEIGHT = 15e6; // browsers cannot scroll much further

/** @typedef {Awaited<ReturnType<typeof findGroups>>} Found */
/** @typedef {HTMLElement & { found: Found, start: number, keys?: string[], turn?: symbol, loaded?: Promise<void> }} Chunk */

/** @param {Element} element */
const asChunk = (element) => /** @type {Chunk} */ (element);

/** @type {Set<Chunk>} */
const mounted = new Set();
/** @type {Map<string, number>} */
const filesShown = new Map();

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) mount(asChunk(target));
      else if (!target.contains(document.activeElement)) unmount(asChunk(target));
    }
  },
  { rootMargin: "1500px 0px" },
);

/**
 * The groups that the filters select: their `total`, `keys(start)` for each chunk, and where `at` is.
 * @param {Filters} filters
 * @param {string} at
 */
export async function findGroups(filters, at) {
  const first = await get("ids", { ...filters, at, count: CHUNK });
  /** @param {number} start */
  const later = (start) => get("ids", { ...filters, list: first.list, start, count: CHUNK });
  /** @param {number} start */
  const keys = async (start) => (start ? await later(start) : first).keys;
  return { total: first.total, at: first.at, keys };
}

/** @type {Found} */
export const NO_GROUPS = { total: 0, at: null, keys: async () => [] };

/**
 * @param {Found} found
 * @param {() => unknown} [meanwhile] called between the frames that lay out the rest of a long list
 */
export async function showGroups(found, meanwhile) {
  observer.disconnect();
  mounted.forEach(unmount);
  const height = Math.min(GROUP_HEIGHT, MOST_HEIGHT / found.total);
  /** @param {number} start */
  const chunkAt = (start) => {
    const chunk = Object.assign(el("div.chunk"), { found, start });
    chunk.style.height = `${Math.min(CHUNK, found.total - start) * height}px`;
    observer.observe(chunk);
    return chunk;
  };
  const first = found.total && chunkAt(0);
  fill(byId("groups"), first).style.minHeight = found.total > LONG ? `${found.total * height}px` : "";
  if (!first) return;
  await mount(first);
  // A long list takes a while to lay out, so it starts short and doubles with each frame.
  for (let start = CHUNK; start < found.total; ) {
    if (found.total > LONG) {
      await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      meanwhile?.();
    }
    if (!first.isConnected) return;
    const end = Math.min(found.total, start + Math.max(LONG, start));
    for (; start < end; start += CHUNK) byId("groups").append(chunkAt(start));
  }
  byId("groups").style.minHeight = ""; // it let the end be reached meanwhile
  if (found.at !== null) await goTo(found.at);
}

/** @param {number} position */
async function goTo(position) {
  const chunk = byId("groups").children[Math.floor(position / CHUNK)];
  chunk.scrollIntoView();
  // The one before it too, whose true height would otherwise shift the page later.
  await Promise.all([chunk.previousElementSibling, chunk].map((one) => one && mount(asChunk(one))));
  const group = chunk.children[position % CHUNK];
  group?.scrollIntoView();
  group?.querySelector(".thumb")?.focus({ preventScroll: true });
}

/** @param {Chunk} chunk */
function mount(chunk) {
  if (!mounted.has(chunk)) {
    mounted.add(chunk);
    chunk.loaded = load(chunk).catch((error) => showFailure(chunk, error));
  }
  return chunk.loaded;
}

/** @param {Chunk} chunk @param {Error} error */
function showFailure(chunk, { message }) {
  if (!mounted.has(chunk)) return;
  const onclick = () => {
    unmount(chunk);
    mount(chunk);
  };
  fill(chunk, el("div.empty", {}, el("p", {}, message), el("button", { onclick }, "Try again")));
}

/** @param {Chunk} chunk */
function unmount(chunk) {
  if (!mounted.delete(chunk) || !chunk.firstChild) return;
  chunk.style.height = `${chunk.offsetHeight}px`;
  forget(chunk);
  chunk.replaceChildren();
}

/** @param {Chunk} chunk */
async function load(chunk) {
  const turn = (chunk.turn = Symbol());
  chunk.keys ??= await chunk.found.keys(chunk.start);
  const ids = chunk.keys.map((key) => `${key}.${filesShown.get(key) ?? FILES}`);
  const { groups } = await get("groups", { ids });
  if (!mounted.has(chunk) || turn !== chunk.turn) return;
  chunk.querySelector(".empty")?.remove();
  groups.forEach((group, number) => {
    const element = chunk.children[number] ?? chunk.appendChild(el("article.group"));
    drawGroup(/** @type {GroupElement} */ (element), group, () => {
      filesShown.set(group.key, group.files.length + 4 * FILES);
      load(chunk);
    });
  });
  chunk.style.height = "";
  notePlaceSoon();
}

whenChanged(() => Promise.all([...mounted].map(load)));

/** Whether enough of it shows, below the summary, to tell what it is. @param {Element} element */
export function onScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  const covered = Math.max(0, byId("summary").getBoundingClientRect().bottom);
  return bottom > covered + GLIMPSE && top < innerHeight - GLIMPSE;
}

export const firstOnScreen = () => [...byId("groups").querySelectorAll(".card")].find(onScreen);

function notePlace() {
  if (byId("groups").ariaBusy === "true") return; // the list is still that of the earlier filters
  const focused = document.activeElement?.closest("#groups .group");
  const inList = byId("groups").getBoundingClientRect().top < 0;
  const group = focused && onScreen(focused) ? focused : inList && firstOnScreen()?.closest(".group");
  if (group || !inList) setPlace(group ? group.group.key : "");
}

/** @type {number | undefined} */
let noting;

function notePlaceSoon() {
  clearTimeout(noting);
  noting = setTimeout(() => document.querySelector("dialog[open]") || notePlace(), 120);
}

addEventListener("scroll", notePlaceSoon);
byId("groups").addEventListener("focusin", notePlaceSoon);

/**
 * The group before or after this one.
 * @param {Element} element
 * @param {number} step
 */
export async function neighbour(element, step) {
  const side = step > 0 ? "nextElementSibling" : "previousElementSibling";
  if (element[side]) return element[side];
  const chunk = element.parentElement?.[side];
  if (chunk) await mount(asChunk(chunk));
  return step > 0 ? chunk?.firstElementChild : chunk?.lastElementChild;
}
