// Starts the page, and ties the filters to the list.

import { closeOnBack, filters, place, setFilters, whenFiltered } from "./address.js";
import { changed, whenChanged } from "./api.js";
import { showPlan } from "./cleaning.js";
import { byId, counted, el, fill, toast } from "./dom.js";
import { clearFilters, offerKinds } from "./filters.js";
import { startFolders } from "./folders.js";
import { showUndo } from "./history.js";
import { showKeys } from "./keys.js";
import { NO_GROUPS, findGroups, showGroups } from "./list.js";
import { lookAgain, showTotals, skippedFiles } from "./overview.js";
import { startPairs } from "./pairs.js";
import { startPiles } from "./piles.js";
import "./status.js";
import "./quarantine.js";
import { startSteps } from "./steps.js";

/** @type {symbol} */
let turn;

/** @param {string | false} title @param {...Child} rest */
function showEmpty(title, ...rest) {
  fill(byId("empty"), el("h2", {}, title), rest).hidden = !title;
}

async function showOverview() {
  const totals = await showTotals();
  byId("summary").hidden = byId("show-tools").hidden = !totals.groups;
  byId("undo").hidden = !totals.clean;
  byId("undo").onclick = () => totals.clean && showUndo(totals.clean);
  return totals;
}

/** @param {() => unknown} [meanwhile] as for `showGroups` */
async function applyFilters(meanwhile) {
  const mine = (turn = Symbol());
  byId("groups").ariaBusy = "true";
  let failure = "";
  const found = await findGroups(filters(), place()).catch((error) => {
    failure = error.message;
    return NO_GROUPS; // those of the earlier filters would be taken for the answer
  });
  if (mine !== turn) return;
  byId("groups").ariaBusy = "false";
  const count = counted(found.total, "group");
  byId("count").textContent = count;
  byId("show-tools").textContent = isFiltered() ? `Filtered: ${count}` : "Piles and filters";
  const clear = isFiltered() && el("button", { onclick: clearFilters }, "Clear the filters");
  if (failure) {
    const again = el("button", { onclick: () => setFilters({ order: byId("order").value }) }, "Try again");
    showEmpty("The groups cannot be listed", el("p.dim", {}, failure), again, clear);
  } else showEmpty(!found.total && "No group matches", clear);
  scrollTo(0, 0);
  await showGroups(found, meanwhile);
}

const isFiltered = () => Object.entries(filters()).some(([name, value]) => value && name !== "order");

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
    startFolders();
  } else {
    const hint = "“axdup scan --similar” also finds resized and edited photos.";
    showEmpty("No duplicates", el("p.dim", {}, `Scanned ${totals.scanned}. ${hint}`), skippedFiles(totals));
    await lookAgain();
  }
}

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));
// A clean or an undo may have been run in a terminal meanwhile.
addEventListener("focus", () => byId("dialog").open || changed({ refresh: true }));
whenChanged(showOverview);
whenFiltered(() => applyFilters());
// On a phone the tools cover the photos, which a tap on a pile or a pair asks to see.
whenFiltered(() => byId("filters").contains(document.activeElement) || byId("tools").togglePopover(false));
closeOnBack(byId("viewer"));
byId("clean").onclick = showPlan;
byId("show-waiting").onclick = () => setFilters({ status: "waiting" }, { only: true });
byId("show-keys").onclick = showKeys;
startSteps();
start().catch((error) => showEmpty("The review cannot be shown", el("p.dim", {}, error.message)));
