// Starts the page, and ties the filters to the list.

import { closeOnBack, filters, place, whenFiltered } from "./address.js";
import { changed, whenChanged } from "./api.js";
import { showPlan } from "./cleaning.js";
import { byId, counted, el, fill, toast } from "./dom.js";
import { clearFilters, offerKinds } from "./filters.js";
import { showUndo } from "./history.js";
import { showKeys } from "./keys.js";
import { findGroups, showGroups } from "./list.js";
import { lookAgain, showTotals } from "./overview.js";
import { startPairs } from "./pairs.js";
import { startPiles } from "./piles.js";
import { startSteps } from "./steps.js";

/** @type {symbol} */
let turn;

/** @param {string | false} title @param {...Child} rest */
function showEmpty(title, ...rest) {
  fill(byId("empty"), el("h2", {}, title), rest).hidden = !title;
}

async function showOverview() {
  const totals = await showTotals();
  byId("filters").hidden = byId("clean").hidden = !totals.groups;
  byId("undo").hidden = !totals.clean;
  byId("undo").onclick = () => totals.clean && showUndo(totals.clean);
  return totals;
}

/** @param {() => unknown} [meanwhile] as for `showGroups` */
async function applyFilters(meanwhile) {
  const mine = (turn = Symbol());
  byId("groups").ariaBusy = "true";
  const found = await findGroups(filters(), place());
  if (mine !== turn) return;
  byId("groups").ariaBusy = "false";
  byId("count").textContent = counted(found.total, "group");
  showEmpty(!found.total && "No group matches", el("button", { onclick: clearFilters }, "Clear the filters"));
  scrollTo(0, Math.min(scrollY, byId("list-top").offsetTop));
  await showGroups(found, meanwhile);
}

async function start() {
  const totals = await showOverview();
  offerKinds(totals.kinds);
  if (totals.groups) {
    /** @type {Promise<void> | undefined} */
    let looking;
    const lookOnce = () => (looking ??= lookAgain());
    await applyFilters(lookOnce).finally(lookOnce);
    startPiles();
    startPairs();
  } else {
    const hint = "“axdup scan --similar” also finds resized and edited photos.";
    showEmpty("No duplicates", el("p.dim", {}, `Scanned ${totals.scanned}. ${hint}`));
    await lookAgain();
  }
}

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));
// A clean or an undo may have been run in a terminal meanwhile.
addEventListener("focus", () => byId("dialog").open || changed({ refresh: true }));
whenChanged(showOverview);
whenFiltered(() => applyFilters());
closeOnBack(byId("viewer"));
byId("clean").onclick = showPlan;
byId("show-keys").onclick = showKeys;
startSteps();
start().catch((error) => showEmpty("The review cannot be shown", el("p.dim", {}, error.message)));
