// Follows a clean or an undo, which the server does whether or not a page looks on.

import { changed, get, post } from "./api.js";
import { byId, closer, counted, dialog, el, fill, listed } from "./dom.js";

const POLL_MS = 300;
const banner = el("section", { id: "work", hidden: true, ariaLabel: "Cleaning and undoing" });
document.querySelector("main").prepend(banner);

let running; // the work that is being followed, with its bars
let inDialog; // the bar that was last put in the dialog

/** Whether the dialog still shows this, and was not closed or put to another use. */
export const isShown = (element) => byId("dialog").open && Boolean(element?.isConnected);

export const showError = ({ message }) =>
  dialog("That did not work", el("p", {}, message), closer("Close"));

export const leftInPlace = ({ left, reasons }) =>
  listed(`${counted(left, "file")} left in place`, left, reasons);

export const meter = (label) =>
  el("div.meter", {}, el("progress", { ariaLabel: label }), el("small.dim", {}));

export function advance(element, { stage, done, total }) {
  const [bar, text] = element.children;
  if (total) bar.value = done / total;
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

function dismiss(work) {
  sessionStorage.setItem("seen-work", work.id);
  if (!running) banner.hidden = true;
}

function showResult(work) {
  const { error, result } = work;
  byId("dialog").addEventListener("close", () => dismiss(work), { once: true });
  if (error) return showError({ message: error });
  const lists = result.sections?.map(({ title, left, reasons }) =>
    listed(`${title}: ${counted(left, "file")}`, left, reasons),
  ) ?? [leftInPlace(result)];
  for (const list of lists.filter(Boolean)) list.open = true;
  const body = [el("p", {}, result.outcome), lists, result.note && el("p.dim", {}, result.note)];
  dialog(result.complete ? "Done" : "Not all of it could be done", body, closer("Close"));
}

function announce(work) {
  const { error, result } = work;
  const text = error ?? `${result.outcome}${result.complete ? "" : " Not all of it could be done."}`;
  fill(
    banner,
    el("p", { role: "status" }, text),
    el("button", { onclick: () => showResult(work) }, "Details"),
    el("button.quiet", { onclick: () => dismiss(work) }, "Dismiss"),
  ).hidden = false;
}

async function follow(work) {
  const bar = meter(work.title);
  const show = el("button", { onclick: showRunning }, "Show");
  fill(banner, el("p", { role: "status" }, `${work.title}…`), bar, show).hidden = false;
  try {
    while (work.running) {
      running = work;
      for (const element of [bar, inDialog].filter(Boolean)) advance(element, work);
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      ({ work } = await get("work"));
    }
  } catch (error) {
    work = { id: work.id, error: `${error.message} Its history tells what was done.` };
  }
  await changed().catch(() => {}); // the result matters more than a redraw that failed
  running = undefined;
  announce(work);
  if (isShown(inDialog)) showResult(work);
}

/** `what` is "apply" or "undo". */
export async function startWork(what, title, body) {
  if (running) return; // a second click
  running = { title };
  showRunning();
  try {
    follow(await post(`work/${what}`, body));
  } catch (error) {
    running = undefined;
    showError(error);
  }
}

/** Finds work that began before a reload, or in another tab. */
async function resume() {
  const { work } = await get("work").catch(() => ({}));
  if (!work || running) return;
  if (work.running) follow(work);
  else if (work.id !== sessionStorage.getItem("seen-work")) announce(work);
}

addEventListener("focus", resume);
resume();
