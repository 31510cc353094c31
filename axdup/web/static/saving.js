// Saves a choice as a step of the log, tells of it, and takes it back.

import { setFilters } from "./address.js";
import { changed, post } from "./api.js";
import { byId, counted, el, toast } from "./dom.js";

/** @type {Promise<unknown>} */
let pending = Promise.resolve();

/**
 * One at a time, so that quick keys take effect in the order in which they were pressed.
 * @template {keyof Saves} Path
 * @param {Path} path
 * @param {object} body
 * @param {(answer: Posts[Path]) => unknown} [then]
 */
export function save(path, body, then) {
  pending = pending
    .then(() => post(path, body))
    .then((answer) => changed().then(() => then?.(answer)))
    .catch((error) => toast(error.message));
  return pending;
}

/** @param {Step} step */
export const describe = ({ description, in_bulk, groups }) =>
  in_bulk || groups > 1 ? `${description} (${counted(groups, "group")})` : description;

/**
 * The toast takes back this very step, whatever has been chosen since.
 * @param {Step} step
 * @param {...Child} buttons
 */
export function announce(step, ...buttons) {
  const back = el("button", { onclick: () => takeBackStep(step) }, "Take back");
  toast(describe(step), [buttons, back]);
}

/** @param {Saves["take-back"]} answer */
function takenBack({ step, later, cleaned }) {
  const gone = `No file is back: a clean has already removed ${counted(cleaned, "file")}. Undo the clean for that.`;
  const notes = [later && step.in_bulk && "Your later choices stay.", cleaned && gone].filter(Boolean);
  const text = `Taken back: ${describe(step)}`;
  toast(notes.length ? `${text}. ${notes.join(" ")}` : text);
}

/** @param {Step} step */
export const takeBackStep = ({ id }) => save("take-back", { step: id }, takenBack);

export const takeBack = () => save("take-back", {}, takenBack);

export const redo = () => save("redo", {}, ({ step }) => toast(`Redone: ${describe(step)}`));

/** @param {Step} step */
export async function listGroupsOf(step) {
  byId("dialog").close();
  await setFilters({ step: String(step.id) }, { only: true });
}
