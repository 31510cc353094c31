// The pairs of folders that share duplicates, largest first. One choice settles a pair.
// A pair opens into the pairs of its subfolders.

import { get } from "./api.js";
import { openBulk } from "./bulk.js";
import { byId, el, fill, keepingFocus } from "./dom.js";
import { facts, forget, whenKnown } from "./pictures.js";
import { keepShown, levelHeading, picker, tally } from "./piles.js";

const AT_FIRST = 3;
const MORE = 12;
let count = AT_FIRST;
let drawn = "";
/** @type {Pair[]} those that were opened, the outermost first */
const opened = [];
/** @type {() => unknown} */
let update;

/** @param {Pair} [pair] without one, the last that was opened is left */
function move(pair) {
  if (pair) opened.push(pair);
  else opened.pop();
  count = AT_FIRST;
  update();
}

/** @param {Pair} pair */
const labelOf = (pair) => pair.names.join(" and ");

/** @param {string} picture */
function thumbnail(picture) {
  const box = el("span.pair-thumb");
  const show = () => facts.get(picture)?.failure || fill(box, el("img", { src: `image/${picture}/small`, alt: "" }));
  if (facts.has(picture)) show();
  else whenKnown(box, picture, show);
  return box;
}

/** @param {Pair} pair @param {boolean} counting */
function card(pair, counting) {
  const label = labelOf(pair);
  const pick = picker("pair", pair.key, label, pair.pictures.map(thumbnail), tally(pair, counting));
  pick.title = `Show only what is in ${label}`;
  const sides = pair.folders.map((folder, side) => {
    const title = `Keep the files in ${folder}`;
    const onclick = () => openBulk({ action: "prefer", within: { pair: pair.key }, folder, title });
    const properties = { name: `keep-${pair.key}-${side}`, ariaLabel: `Keep these, in ${folder}`, onclick };
    return el(
      "div.side",
      {},
      el("span", { title: folder }, el("bdi", {}, pair.names[side])),
      el("button.settle", properties, "Keep these…"),
    );
  });
  const opening = { name: `open-${pair.key}`, ariaLabel: `Open ${label}`, onclick: () => move(pair) };
  const top = el("div.branch", {}, pick, pair.opens && el("button.quiet.opener", opening, "›"));
  return el("div.pair", { role: "group", ariaLabel: label }, top, sides);
}

/** @param {string} name @param {string} label @param {number} wanted */
function resizer(name, label, wanted) {
  const onclick = () => {
    count = wanted;
    update();
  };
  return el("button.quiet", { name, onclick }, label);
}

/** @param {Gets["pairs"]} answer */
function draw({ pairs, more, counting }) {
  const inside = opened.at(-1);
  const heading = levelHeading("Pairs of folders", inside ? labelOf(inside) : "", () => move());
  const footer = el(
    "footer",
    {},
    more && resizer("more", "More pairs", count + MORE),
    pairs.length > AT_FIRST && resizer("fewer", "Fewer pairs", AT_FIRST),
  );
  const cards = pairs.map((pair) => card(pair, counting));
  const section = byId("pairs");
  forget(section, ".pair-thumb");
  keepingFocus(section, () => fill(section, (pairs.length || inside) && [heading, cards, footer]));
}

export function startPairs() {
  update = keepShown(async () => {
    const inside = opened.at(-1)?.key ?? "";
    const answer = await get("pairs", { count, inside });
    const shown = JSON.stringify([inside, answer]);
    if (shown !== drawn) draw(answer);
    drawn = shown;
    return answer.counting;
  });
}
