// The pairs of folders that share duplicates, largest first. One choice settles a pair.

import { get } from "./api.js";
import { openBulk } from "./bulk.js";
import { byId, el, fill, keepingFocus } from "./dom.js";
import { facts, forget, whenKnown } from "./pictures.js";
import { keepShown, picker, tally } from "./piles.js";

const AT_FIRST = matchMedia("(max-width: 50rem)").matches ? 1 : 3; // one row
const MORE = 12;
let count = AT_FIRST;
let drawn = "";
/** @type {() => unknown} */
let update;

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
  const label = pair.names.join(" and ");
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
  return el("div.pair", { role: "group", ariaLabel: label }, pick, sides);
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
  const heading = el(
    "header",
    {},
    el("h2", {}, "Pairs of folders"),
    pairs.length > AT_FIRST && resizer("fewer", "Fewer pairs", AT_FIRST),
    more && resizer("more", "More pairs", count + MORE),
  );
  const section = byId("pairs");
  forget(section, ".pair-thumb");
  keepingFocus(section, () => fill(section, pairs.length && [heading, pairs.map((pair) => card(pair, counting))]));
}

export function startPairs() {
  update = keepShown(async () => {
    const answer = await get("pairs", { count });
    if (JSON.stringify(answer) !== drawn) draw(answer);
    drawn = JSON.stringify(answer);
    return answer.counting;
  });
}
