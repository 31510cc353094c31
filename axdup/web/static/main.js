// Starts the page, and ties the filters to the list.

import { changed, get, whenChanged } from "./api.js";
import { showPlan, showUndo } from "./cleaning.js";
import { KINDS, byId, counted, el, fill, toast } from "./dom.js";
import { showKeys } from "./keys.js";
import { showGroups } from "./list.js";
import { drawOverview } from "./overview.js";

const FILTERS = ["kind", "status", "path"];
let turn, timer;

function showEmpty(title, ...rest) {
  fill(byId("empty"), el("h2", {}, title), rest).hidden = !title;
}

async function showOverview() {
  const totals = await get("overview");
  drawOverview(totals, (id, value) => {
    byId(id).value = byId(id).value === value ? "" : value;
    applyFilters();
  });
  byId("filters").hidden = byId("clean").hidden = !totals.groups;
  byId("undo").hidden = !totals.clean;
  byId("undo").onclick = () => showUndo(totals.clean);
  return totals;
}

async function applyFilters() {
  const mine = (turn = Symbol());
  const query = Object.fromEntries(FILTERS.map((id) => [id, byId(id).value]));
  const { ids } = await get("ids", query);
  if (mine !== turn) return;
  byId("count").textContent = counted(ids.length, "group");
  const onclick = () => {
    for (const id of FILTERS) byId(id).value = "";
    applyFilters();
  };
  showEmpty(!ids.length && "No group matches", el("button", { onclick }, "Clear the filters"));
  scrollTo(0, Math.min(scrollY, byId("overview").offsetHeight));
  await showGroups(ids);
}

async function start() {
  const totals = await showOverview();
  byId("kind").append(...totals.kinds.map(({ name }) => el("option", { value: name }, KINDS[name])));
  if (totals.groups) await applyFilters();
  else {
    const hint = "“axdup scan --similar” also finds resized and edited photos.";
    showEmpty("No duplicates", el("p.dim", {}, `Scanned ${totals.scanned}. ${hint}`));
  }
}

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));
// A clean or an undo may have been run in a terminal meanwhile.
addEventListener("focus", () => byId("dialog").open || changed({ refresh: true }));
whenChanged(showOverview);
byId("kind").onchange = byId("status").onchange = applyFilters;
byId("path").oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(applyFilters, 150);
};
byId("clean").onclick = showPlan;
byId("show-keys").onclick = showKeys;
start().catch((error) => showEmpty("The review cannot be shown", el("p.dim", {}, error.message)));
