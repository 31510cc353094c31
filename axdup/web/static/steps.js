// The buttons for choices in bulk, Undo and Redo, and the recent steps of the log.

import { get, whenChanged } from "./api.js";
import { openBulk } from "./bulk.js";
import { byId, closer, dialog, el, fill } from "./dom.js";
import { preferAFolder } from "./folders.js";
import { describe, listGroupsOf, redo, takeBack, takeBackStep } from "./saving.js";

async function showSteps() {
  const { steps } = await get("steps");
  /** @param {Step} step */
  const row = (step) => {
    /** @param {string} label @param {() => unknown} onclick */
    const button = (label, onclick) =>
      el("button", { ariaLabel: `${label}: ${step.description}`, onclick }, label);
    const back = () => {
      byId("dialog").close();
      takeBackStep(step);
    };
    const how = [step.in_bulk ? "In bulk" : "By hand", step.undone && "taken back"];
    return el(
      "li",
      {},
      el("span.gap", {}, describe(step), el("small.dim", {}, how.filter(Boolean).join(", "))),
      !step.undone && button("Take back", back),
      step.groups && button("Show groups", () => listGroupsOf(step)),
    );
  };
  dialog("Recent choices", el("ol.steps", {}, steps.map(row)), closer("Close"));
}

export function startSteps() {
  /** @param {BulkRequest["action"]} action @param {string} label */
  const inBulk = (action, label) => el("button", { onclick: () => openBulk({ action }) }, label);
  const undoButton = el("button.quiet", { onclick: () => takeBack() }, "Undo choice");
  const redoButton = el("button.quiet", { onclick: () => redo() }, "Redo choice");
  const recent = el("button.quiet", { onclick: showSteps }, "Recent choices…");
  fill(
    byId("bulk"),
    el("h2", {}, "All listed groups"),
    inBulk("accept", "Accept…"),
    el("button", { onclick: preferAFolder }, "Prefer a folder…"),
    inBulk("distinct", "Keep all files…"),
    inBulk("reset", "Clear choices…"),
  );
  fill(byId("log"), undoButton, redoButton, recent);
  const update = async () => {
    const log = await get("steps");
    undoButton.disabled = !log.undo;
    undoButton.title = log.undo ? describe(log.undo) : "";
    redoButton.disabled = !log.redo;
    redoButton.title = log.redo ? describe(log.redo) : "";
    recent.disabled = !log.steps.length;
  };
  whenChanged(update);
  update();
}
