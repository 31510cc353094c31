// What a person can decide about a file or its group, and how it is taken back.

import { changed, get, post } from "./api.js";
import { openBulk } from "./bulk.js";
import { counted, el, toast } from "./dom.js";

let pending = Promise.resolve();

/** One at a time, so that quick keys take effect in the order in which they were pressed. */
export function save(path, body, then) {
  pending = pending
    .then(() => post(path, body))
    .then((answer) => changed().then(() => then?.(answer)))
    .catch((error) => toast(error.message));
  return pending;
}

let hasChosen = false;

// A choice redraws the page, so the second click of a double click would land on something else.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2) hasChosen = false;
    else if (hasChosen) {
      event.stopPropagation();
      event.preventDefault();
    }
  },
  { capture: true },
);

export function choose(choice, group, file) {
  hasChosen = true;
  const seen = group.files.map(({ id }) => id);
  save(`${choice}/${group.key}/${file.id}`, { seen }, ({ step }) => {
    if (step && (choice === "distinct" || step.groups > 1)) announce(step);
  });
}

export const describe = ({ description, in_bulk, groups }) =>
  in_bulk || groups > 1 ? `${description} (${counted(groups, "group")})` : description;

/** The toast takes back this very step, whatever has been chosen since. */
export function announce(step, ...buttons) {
  const back = el("button", { onclick: () => takeBackStep(step) }, "Take back");
  toast(describe(step), [buttons, back]);
}

const takenBack = ({ step }) => toast(`Taken back: ${describe(step)}`);

export const takeBackStep = ({ id }) => save("take-back", { step: id }, takenBack);

export const takeBack = () => save("take-back", {}, takenBack);

export const redo = () => save("redo", {}, ({ step }) => toast(`Redone: ${describe(step)}`));

export async function preferFolder(group, file) {
  const { folders } = await get(`folders/${group.key}/${file.id}`);
  const names = folders.map(({ name }) => name);
  await openBulk({ action: "prefer", folder: names[0], folders: names });
}

/** Whether the key stood for a choice. */
export function chooseByKey(key, group, file) {
  const choice = { k: "keeper", x: "toggle", n: "distinct", r: "reset" }[key];
  if (choice) choose(choice, group, file);
  else if (key === "f") preferFolder(group, file);
  return Boolean(choice) || key === "f";
}
