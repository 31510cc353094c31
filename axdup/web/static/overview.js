// The totals, and the chart of space by kind.

import { filters, setFilters } from "./address.js";
import { changed, get, post } from "./api.js";
import { KINDS, byId, counted, el, fill, keepingFocus, listed } from "./dom.js";

const FIRST_WAIT = 30; // ms; a choice is not finished until this has passed
const PAUSE = 300;
const LATER_WAIT = 500;

let isFresh = false; // until then, the server's figures may be from before this page was opened
/** @type {symbol} */
let latest;

/** Has the server look at the files again. That takes a while, so the first screen does not wait. */
export async function lookAgain() {
  await post("refresh");
  isFresh = true;
  await changed();
}

/** Returns the first answer. If the server has more to count, the figures follow by themselves. */
export async function showTotals() {
  const turn = (latest = Symbol());
  if (!isFresh) {
    const totals = await get("overview", { wait: 0 });
    if (turn === latest) drawOverview({ ...totals, uncounted: totals.groups });
    return totals;
  }
  /** @param {number} wait @param {number} pause */
  const show = async (wait, pause) => {
    const totals = await get("overview", { wait });
    if (turn !== latest) return totals;
    drawOverview(totals);
    if (totals.uncounted) setTimeout(() => turn === latest && show(LATER_WAIT, 0), pause);
    return totals;
  };
  return show(FIRST_WAIT, PAUSE);
}

/** A second click on a bar takes its filter off. @param {Filters} wanted */
export function filterBy(wanted) {
  const entries = Object.entries(wanted);
  const isSet = entries.every(([name, value]) => filters()[name] === value);
  setFilters(isSet ? Object.fromEntries(entries.map(([name]) => [name, ""])) : wanted);
}

/** One line on what can be freed, how far the review has got, and the next step. @param {Totals} totals */
function drawSummary({ uncounted, kinds, ready, open, decided, groups }) {
  const canClean = Boolean(uncounted) || kinds.some((bar) => bar.ready);
  /** @param {string} figure @param {string} [rest] */
  const line = (figure, rest) => el("h2", {}, el("strong", {}, figure), rest);
  let title = line("Nothing more to free");
  if (uncounted) title = line("Counting…");
  else if (canClean) title = line(ready, " can be freed");
  else if (open) title = line(open, " to review");
  const more = !uncounted && canClean && open && el("span", {}, `${open} more if you choose`);
  const reviewed = el("span", {}, `${decided.toLocaleString("en")} of ${counted(groups, "group")} reviewed`);
  fill(byId("headline"), title, el("p.dim", {}, more, reviewed));
  byId("clean").className = canClean ? "primary" : "quiet";
  byId("show-waiting").hidden = canClean || !open;
}

/** @param {Totals} totals */
function legend({ open, versions, scanned }) {
  return el(
    "div.dim",
    {},
    el("p", {}, el("span.key.ready"), "A clean removes it", versions && `, ${versions} of it with no exact copy`),
    open && el("p", {}, el("span.key.open"), "It waits for your choice"),
    el("p", {}, `Scanned ${scanned}`),
  );
}

/** @param {Totals} totals */
export const skippedFiles = ({ skipped, skips }) => listed(`${skipped} skipped by the scan`, skipped, skips);

/** @param {Totals} totals */
function drawOverview(totals) {
  byId("roots").textContent = byId("roots").title = totals.roots.join(", ");
  drawSummary(totals);
  const longest = longestOf(totals.kinds);
  const bars = totals.kinds.map((kind) =>
    drawBar(kind, KINDS[kind.name], totals.uncounted ? 0 : longest, () => filterBy(kind.filter)),
  );
  const kinds = bars.length && el("div.chart", {}, el("h2", {}, "By kind"), bars);
  const skipped = skippedFiles(totals);
  const section = byId("overview");
  if (skipped) skipped.open = Boolean(section.querySelector("details")?.open);
  keepingFocus(section, () => fill(section, kinds, legend(totals), skipped));
}

/** @param {Bytes[]} bars */
export const longestOf = (bars) => Math.max(1, ...bars.map((bar) => bar.ready + bar.open));

/**
 * @param {Bytes} bar
 * @param {string} label
 * @param {number} longest in bytes, or 0 while they are being counted
 * @param {() => unknown} onclick
 */
export function drawBar(bar, label, longest, onclick) {
  const parts = /** @type {const} */ (["ready", "open"]).map((part) => {
    const span = el(`span.${part}`);
    span.style.width = `${longest && (100 * bar[part]) / longest}%`;
    return span;
  });
  return el(
    "button.bar",
    { name: bar.name, title: label, onclick },
    el("span.label", {}, el("bdi", {}, label)),
    el("span.track", {}, parts),
    el("span.dim", {}, longest ? bar.size : "…"),
  );
}
