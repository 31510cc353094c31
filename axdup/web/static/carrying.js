// The choice to carry. It is saved with the other choices, and every clean follows it.

import { get, whenChanged } from "./api.js";
import { el } from "./dom.js";
import { save } from "./saving.js";

const LABEL = "Carry dates, places and tags over to the keepers";
const HINT = "They go into sidecars, in every clean. A duplicate that stays only for its sidecar or clip can then go too.";

export const isCarrying = async () => (await get("steps")).carry;

async function showAsSaved() {
  for (const box of document.querySelectorAll("dialog[open] [name=carry]")) box.checked = await isCarrying();
}

whenChanged(showAsSaved);

/** @param {boolean} checked @param {() => unknown} [afterwards] */
export function carryOption(checked, afterwards) {
  const onchange = async () => {
    await save("carry", { carry: box.checked });
    await showAsSaved(); // the choice may have been refused
    afterwards?.();
  };
  const box = el("input", { type: "checkbox", name: "carry", checked, onchange });
  return el("label.option", {}, box, el("span", {}, LABEL, el("small.dim", {}, HINT)));
}
