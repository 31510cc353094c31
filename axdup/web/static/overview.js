// The totals, and the charts of space by kind and by folder.

import { KINDS, byId, counted, el, fill, keepingFocus, listed } from "./dom.js";

/** `filter(id, value)` sets one of the page's filters. */
export function drawOverview(totals, filter) {
  byId("roots").textContent = byId("roots").title = totals.roots.join(", ");
  const reviewed = `${totals.decided.toLocaleString("en")} of ${counted(totals.groups, "group")}`;
  const headline = el(
    "div.headline",
    {},
    el("p", {}, el("strong", {}, totals.ready), el("span.key.ready"), "to reclaim"),
    totals.open && el("p", {}, el("span.key.open"), `${totals.open} more if you choose to`),
    el("p.dim", {}, `${reviewed} reviewed`),
    el("p.dim", {}, `Scanned ${totals.scanned}`),
  );
  const kinds = chart("By kind", totals.kinds, (name) => KINDS[name], (name) => filter("kind", name));
  const root = totals.roots.length === 1 ? `${totals.roots[0]}/` : null;
  const short = (name) => (name.startsWith(root) ? name.slice(root.length) : name);
  const inside = (name) => filter("path", name.endsWith("'") ? name.slice(0, -1) : `${name}/`);
  const folders = chart("By folder", totals.folders, short, inside);
  const skipped = listed(`${totals.skipped} skipped by the scan`, totals.skipped, totals.skips);
  const section = byId("overview");
  if (skipped) skipped.open = section.querySelector("details")?.open;
  keepingFocus(section, () => fill(section, totals.groups && [headline, kinds, folders], skipped));
}

function chart(title, bars, label, pick) {
  const longest = Math.max(1, ...bars.map((bar) => bar.ready + bar.open));
  const rows = bars.map((bar) => {
    const parts = ["ready", "open"].map((part) => {
      const span = el(`span.${part}`);
      span.style.width = `${(100 * bar[part]) / longest}%`;
      return span;
    });
    return el(
      "button.bar",
      { name: bar.name, title: `Show only ${bar.name}`, onclick: () => pick(bar.name) },
      el("span.label", {}, el("bdi", {}, label(bar.name))),
      el("span.track", {}, parts),
      el("span.dim", {}, bar.size),
    );
  });
  return rows.length && el("div.chart", {}, el("h2", {}, title), rows);
}
