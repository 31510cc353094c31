// How the file in the large view differs from the keeper: in words, and tag by tag.

import { get } from "./api.js";
import { carryOption, isCarrying } from "./carrying.js";
import { el, fill } from "./dom.js";

/** @type {Map<string, Differences>} */
const asked = new Map();
let last = Promise.resolve();

export const forgetDifferences = () => asked.clear();

/** @param {Group} group @param {GroupFile} file @param {GroupFile} keeper */
export function differences(group, file, keeper) {
  if (file === keeper || !file.image || !keeper.image) return null;
  const box = el("div.differences", {}, el("p.dim", {}, "Comparing…"));
  /** @type {`differences/${string}`} */
  const path = `differences/${group.key}/${file.id}/${keeper.id}`;
  // One at a time, and only for a file that is still shown, so that pictures never wait in line.
  last = last.then(async () => {
    if (!box.isConnected) return;
    /** @type {Differences} */
    const found =
      asked.get(path) ??
      (await get(path).catch((error) => ({ words: [], tags: [], failure: error.message })));
    asked.set(path, found);
    const offer = found.tags.some(({ held }) => held) && (await isCarrying().then(carryOption, () => null));
    fill(box, content(found, file), offer);
  });
  return box;
}

/** @param {Differences} differences @param {GroupFile} file */
function content({ words, tags, failure }, file) {
  const said = words.join(", ") || (!failure && "no difference found in the picture or its tags");
  return [
    said && el("p.words", {}, el("span.dim", {}, `${file.name} against the keeper: `), el("b", {}, said)),
    failure && el("p.warning", {}, `The tags cannot be compared. ${failure}`),
    tags.length && table(tags),
  ];
}

/** @param {Differences["tags"]} tags */
function table(tags) {
  const heads = ["Tag", "This version", "Keeper"].map((text) => el("th", { scope: "col" }, text));
  /** @param {string} text @param {boolean} [marked] */
  const cell = (text, marked) =>
    el("td", {}, text ? el(marked ? "mark" : "span", {}, text) : el("span.dim", {}, "none"));
  const rows = tags.map(({ name, ours, theirs, held }) =>
    el("tr", {}, el("th", { scope: "row" }, name), cell(ours, held), cell(theirs)),
  );
  return el("table", {}, el("thead", {}, el("tr", {}, heads)), el("tbody", {}, rows));
}
