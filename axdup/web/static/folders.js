// Folders as a tree that opens level by level: the chart of their bytes, and the choice of one to prefer.

import { filters } from "./address.js";
import { get } from "./api.js";
import { openBulk } from "./bulk.js";
import { byId, counted, el, fill, keepingFocus } from "./dom.js";
import { drawBar, filterBy, longestOf } from "./overview.js";
import { keepShown, levelHeading } from "./piles.js";

const AT_FIRST = 7;
const MORE = 20;
let count = AT_FIRST;
/** @type {FolderBar[]} the folders that were opened, the outermost first */
const opened = [];
/** @type {() => unknown} */
let update;

/** @param {FolderBar} [bar] without one, the last that was opened is left */
function move(bar) {
  if (bar) opened.push(bar);
  else opened.pop();
  count = AT_FIRST;
  update();
}

/** The bar for all other folders lists them. @param {FolderBar} bar */
function follow({ filter }) {
  if (filter) return filterBy({ path: "", folder: "", under: "", ...filter });
  count += MORE;
  update();
}

/** @param {FolderBar} bar @param {number} longest */
function branch(bar, longest) {
  const opening = { name: `open-${bar.name}`, ariaLabel: `Open ${bar.name}`, onclick: () => move(bar) };
  const opener = bar.opens && el("button.quiet.opener", opening, "›");
  return el("div.branch", {}, drawBar(bar, bar.name, longest, () => follow(bar)), opener);
}

export function startFolders() {
  update = keepShown(async () => {
    const { bars, counting } = await get("folder-bars", { count, inside: opened.at(-1)?.filter?.under ?? "" });
    const longest = counting ? 0 : longestOf(bars);
    const heading = levelHeading("By folder", opened.map((bar) => bar.name).join("/"), () => move());
    const section = byId("by-folder");
    const rows = bars.map((bar) => branch(bar, longest));
    keepingFocus(section, () => fill(section, (bars.length || opened.length) && [heading, rows]));
    return counting;
  });
}

/**
 * @param {string} path
 * @param {Child} label
 * @param {boolean} checked
 * @param {(folder: string) => unknown} pick
 */
function radio(path, label, checked, pick) {
  const input = el("input", { type: "radio", name: "folder", checked, onchange: () => pick(path) });
  return el("label.option", { title: path }, input, label);
}

/**
 * @param {Gets["folder-tree"]} level
 * @param {string} chosen
 * @param {(folder: string) => unknown} pick
 * @returns {HTMLElement}
 */
function drawLevel({ folders, more }, chosen, pick) {
  const items = folders.map(({ path, name, groups, opens }) => {
    const label = [el("bdi.gap", {}, name), el("span.dim", {}, counted(groups, "group"))];
    const below = el("div", { hidden: true });
    const opener = el("button.quiet.opener", { ariaLabel: `Open ${name}`, ariaExpanded: "false" }, "›");
    opener.onclick = async () => {
      if (!below.firstChild) {
        const level = await get("folder-tree", { ...filters(), inside: path });
        fill(below, drawLevel(level, "", pick));
      }
      below.hidden = !below.hidden;
      opener.ariaExpanded = `${!below.hidden}`;
    };
    return el("li", {}, el("div.branch", {}, radio(path, label, path === chosen, pick), opens && opener), below);
  });
  return el("ul.folder-tree", {}, items, more && el("li.dim", {}, `Search to see ${counted(more, "other folder")}.`));
}

/** Offers the folders of the listed groups. */
export async function preferAFolder() {
  const level = await get("folder-tree", filters());
  const folder = level.folders[0]?.path ?? "";
  await openBulk({ action: "prefer", folder, picker: (pick) => drawLevel(level, folder, pick) });
}

/** @param {string[]} paths */
export function preferOneOf(paths) {
  /** @param {(folder: string) => unknown} pick */
  const picker = (pick) => paths.map((path, place) => radio(path, el("bdi", {}, path), !place, pick));
  return openBulk({ action: "prefer", folder: paths[0], picker });
}
