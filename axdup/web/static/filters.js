// The controls for the filters and the order. They show the address, and change it.

import { filters, labelOf, setFilters, whenFiltered } from "./address.js";
import { KINDS, byId, el, fill } from "./dom.js";

const MENUS = /** @type {const} */ (["kind", "status", "order"]);
/** @type {Record<string, (value: string) => string>} */
const CHIPS = {
  folder: (folder) => `Directly in ${folder}`,
  under: (folder) => `In ${folder}`,
  pile: () => "One pile",
  pair: () => "One pair of folders",
  step: () => "Changed by one choice",
};
/** @type {number | undefined} */
let typing;

export const clearFilters = () => setFilters({ order: filters().order }, { only: true });

/** @param {Bar[]} kinds */
export function offerKinds(kinds) {
  byId("kind").append(...kinds.map(({ name }) => el("option", { value: name }, KINDS[name])));
  draw();
}

/** @param {string} name @param {string} value */
function chip(name, value) {
  const label = labelOf(name) ?? CHIPS[name](value);
  const onclick = () => {
    byId("chips").focus({ preventScroll: true }); // the chip goes, and would take the focus along
    setFilters({ [name]: "" });
  };
  const properties = { title: label, ariaLabel: `Remove the filter: ${label}`, onclick };
  return el("button.chip", properties, el("bdi", {}, label));
}

function draw() {
  const now = filters();
  for (const id of MENUS) byId(id).value = now[id];
  if (!typing) byId("path").value = now.path;
  fill(byId("chips"), Object.keys(CHIPS).map((name) => now[name] && chip(name, now[name])));
}

for (const id of MENUS) byId(id).onchange = () => setFilters({ [id]: byId(id).value });
byId("path").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    typing = undefined;
    setFilters({ path: byId("path").value }, { typed: true });
  }, 150);
};
whenFiltered(draw);
