// The piles: the groups by how much judgement they need.

import { filters, setFilters, whenFiltered } from "./address.js";
import { get, whenChanged } from "./api.js";
import { openBulk } from "./bulk.js";
import { byId, counted, el, fill, keepingFocus } from "./dom.js";

const PAUSE = 2000;
const PILES = {
  exact: { label: "Exact duplicates", hint: "Files with the same bytes" },
  lesser: { label: "Lesser versions", hint: "Smaller or more compressed, with nothing of their own" },
  holding: { label: "Versions that have more", hint: "They have what the keeper lacks, or are RAW or damaged" },
  lookalikes: { label: "Edits and lookalikes", hint: "Crops, black and white, other shots and parts of videos" },
  burst: { label: "Bursts", hint: "Shots of one moment, with the best first" },
  inside: { label: "Photos inside pictures", hint: "Screenshots, collages, prints and tight crops" },
};

/**
 * "12 groups · 3.0 MiB · 5 open"
 * @param {Tally} tally
 * @param {boolean} counting
 */
export function tally({ groups, size, open }, counting) {
  const progress = open ? `${open.toLocaleString("en")}\u00a0open` : "all reviewed";
  return el("small.dim", {}, `${counted(groups, "group")} · ${counting ? "counting…" : size} · ${progress}`);
}

/**
 * A button that shows just the groups of one pile or pair, or all again.
 * @param {"pile" | "pair"} filter
 * @param {string} value
 * @param {string} label
 * @param {...Child} children
 */
export function picker(filter, value, label, ...children) {
  const onclick = () => {
    const wanted = filters()[filter] === value ? "" : value;
    setFilters({ [filter]: wanted, order: filters().order }, { only: true, labels: { [filter]: label } });
  };
  const ariaPressed = `${filters()[filter] === value}`;
  return el("button.pick", { name: `${filter}-${value}`, value, ariaPressed, onclick }, children);
}

whenFiltered(() => {
  const now = filters();
  for (const button of document.querySelectorAll("button.pick")) {
    button.ariaPressed = `${now[button.name.split("-")[0]] === button.value}`;
  }
});

/**
 * Runs `show` now, after each change, and again while it returns that the server is counting.
 * Nothing waits for it, and it never runs twice at once.
 * @param {() => Promise<boolean>} show
 */
export function keepShown(show) {
  let [running, stale] = [false, false];
  const update = async () => {
    stale = true;
    if (running) return;
    running = true;
    try {
      while (stale) {
        stale = false;
        if (await show()) {
          stale = true;
          await new Promise((resolve) => setTimeout(resolve, PAUSE));
        }
      }
    } finally {
      running = false;
    }
  };
  whenChanged(() => void update());
  update();
  return update;
}

/**
 * The heading of a section whose items open.
 * @param {string} title
 * @param {string} inside the name of what is open, if anything is
 * @param {() => unknown} leave
 */
export function levelHeading(title, inside, leave) {
  const back = el("button.quiet", { name: "back", onclick: leave }, "‹ Back");
  return el("header.level", {}, el("h2", {}, title), inside && [back, el("p", {}, inside)]);
}

/** @param {Pile} pile @param {boolean} counting */
function tile(pile, counting) {
  const { label, hint } = PILES[pile.name];
  const pick = picker("pile", pile.name, label, el("b", {}, label), tally(pile, counting));
  pick.title = hint;
  const title = `Accept ${label.toLowerCase()}`;
  const onclick = () => openBulk({ action: "accept", within: { pile: pile.name }, title });
  const accept = el("button.settle", { name: `accept-${pile.name}`, ariaLabel: `${title}…`, onclick }, "Accept…");
  return el("div.pile", {}, pick, pile.safe && pile.open && accept);
}

export function startPiles() {
  keepShown(async () => {
    const { piles, counting } = await get("piles");
    keepingFocus(byId("piles"), () => fill(byId("piles"), piles.map((pile) => tile(pile, counting))));
    return counting;
  });
}
