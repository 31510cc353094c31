// Follows a clean or an undo, which the server does whether or not a page looks on.

import { changed, get, post } from "./api.js";
import { byId, closer, counted, dialog, el, fill, listed } from "./dom.js";

const FIRST_POLL_MS = 20; // it doubles, so that short work is soon told as done
const POLL_MS = 300;
const banner = el("section", { id: "work", hidden: true, ariaLabel: "Cleaning and undoing" });
document.querySelector("main")?.prepend(banner);

/** @type {(Progress & { title: string }) | undefined} */
let running; // the work that is being followed, with its bars
/** @type {HTMLElement | undefined} */
let inDialog; // the bar that was last put in the dialog

/**
 * Whether the dialog still shows this, and was not closed or put to another use.
 * @param {Element | undefined} element
 */
export const isShown = (element) => byId("dialog").open && Boolean(element?.isConnected);

/** @param {{ message: string }} error */
export const showError = ({ message }) =>
  dialog("That did not work", el("p", {}, message), closer("Close"));

/** @param {Left} result */
export const leftInPlace = ({ left, reasons }) =>
  listed(`${counted(left, "file")} left in place`, left, reasons);

/** @param {string} label */
export const meter = (label) =>
  el("div.meter", {}, el("progress", { ariaLabel: label }), el("small.dim", {}));

/** @param {Element} element @param {Progress} progress */
export function advance(element, { stage, done, total }) {
  const [bar, text] = element.children;
  if (total) bar.setAttribute("value", `${done / total}`);
  else bar.removeAttribute("value");
  text.textContent = total ? `${stage}: ${Math.floor((100 * done) / total)}%` : "Checking the files";
}

/** Shows the progress of what is under way. False if nothing is. */
export function showRunning() {
  if (!running) return false;
  inDialog = meter(running.title);
  advance(inDialog, running);
  const note = "You can look around meanwhile, or close the page. Ctrl-C in the terminal stops it.";
  dialog(`${running.title}…`, [inDialog, el("p.dim", {}, note)], closer("Hide"));
  return true;
}

/** @param {Ended} work */
function dismiss(work) {
  sessionStorage.setItem("seen-work", work.id);
  if (!running) banner.hidden = true;
}

/** @param {Ended} work */
function showResult(work) {
  byId("dialog").addEventListener("close", () => dismiss(work), { once: true });
  if ("error" in work) return showError({ message: work.error });
  const { result } = work;
  const lists =
    "sections" in result
      ? result.sections.map(({ title, left, reasons }) => listed(`${title}: ${counted(left, "file")}`, left, reasons))
      : [leftInPlace(result)];
  for (const list of lists) if (list) list.open = true;
  const body = [el("p", {}, result.outcome), lists, result.note && el("p.dim", {}, result.note)];
  dialog(result.complete ? "Done" : "Not all of it could be done", body, closer("Close"));
}

/** @param {Ended} work */
function announce(work) {
  const text =
    "error" in work
      ? work.error
      : `${work.result.outcome}${work.result.complete ? "" : " Not all of it could be done."}`;
  fill(
    banner,
    el("p", { role: "status" }, text),
    el("button", { onclick: () => showResult(work) }, "Details"),
    el("button.quiet", { onclick: () => dismiss(work) }, "Dismiss"),
  ).hidden = false;
}

/** @param {Work} work @param {string} title */
async function follow(work, title) {
  const bar = meter(title);
  const show = el("button", { onclick: showRunning }, "Show");
  fill(banner, el("p", { role: "status" }, `${title}…`), bar, show).hidden = false;
  try {
    for (let pause = FIRST_POLL_MS; work.running; pause = Math.min(2 * pause, POLL_MS)) {
      running = work;
      for (const element of [bar, inDialog]) if (element) advance(element, work);
      await new Promise((resolve) => setTimeout(resolve, pause));
      work = (await get("work")).work ?? work;
    }
  } catch (error) {
    work = { id: work.id, running: false, error: `${/** @type {Error} */ (error).message} Its history tells what was done.` };
  }
  await changed().catch(() => {}); // the result matters more than a redraw that failed
  running = undefined;
  announce(work);
  if (isShown(inDialog)) showResult(work);
}

/** @param {"apply" | "undo" | "bring-back" | "purge"} what @param {string} title @param {object} body */
export async function startWork(what, title, body) {
  if (running) return; // a second click
  running = { title, stage: "", done: 0, total: 0 };
  showRunning();
  try {
    follow(await post(`work/${what}`, body), title);
  } catch (error) {
    running = undefined;
    showError(/** @type {Error} */ (error));
  }
}

/** Finds work that began before a reload, or in another tab. */
async function resume() {
  const { work } = await get("work").catch(() => ({ work: null }));
  if (!work || running) return;
  if (work.running) follow(work, work.title);
  else if (work.id !== sessionStorage.getItem("seen-work")) announce(work);
}

addEventListener("focus", resume);
resume();
