// The large view. It flips between a group's files in place: zoom and position stay as they are.

import { get, whenChanged } from "./api.js";
import { choose, chooseByKey } from "./choices.js";
import { differences, forgetDifferences } from "./differences.js";
import { byId, el, fill, isRelated, keepAll, keepingFocus } from "./dom.js";
import { buttons, details, verdict } from "./file.js";
import { closeStage, openStage, pan, showOnStage, zoomBy } from "./stage.js";
import { drawStrips, forgetMoment, strips } from "./strips.js";

/** @typedef {import("./stage.js").Mode} Mode */

const PAN = 80;
const MORE_FILES = 48;
/** @type {{ name: Mode, label: string, key: string }[]} */
const MODES = [
  { name: "both", label: "Side by side", key: "s" },
  { name: "difference", label: "Difference", key: "d" },
];

const viewer = byId("viewer");
const modes = el("div.modes", { role: "group", ariaLabel: "Compare with the keeper" });
/** @type {Group} */
let group;
/** @type {GroupFile} */
let file;
/** @type {Mode} */
let mode;
/** @type {symbol} */
let turn;
/** @type {number | null} */
let previous; // the last file shown that is not the keeper, to compare the keeper with
/** @type {Set<number>} */
let seen; // ids; a choice leaves alone the versions that were never on the screen

/** @param {Group} itsGroup @param {GroupFile} first */
export function openViewer(itsGroup, first) {
  [group, mode, previous] = [itsGroup, "one", null];
  seen = new Set(group.files.map(({ id }) => id));
  forgetMoment();
  forgetDifferences();
  openStage(upright() ?? first, (step) => show(following(step)), group.kind !== "inside");
  viewer.showModal();
  /** @param {GroupFile} first */
  show(first);
}

/** @param {Group} newer */
export function updateViewer(newer) {
  if (!viewer.open || newer.key !== group.key || newer.files.length < group.files.length) return;
  group = newer;
  show(group.files.find(({ id }) => id === file.id) ?? group.files[0]);
}

/** The list may show fewer of its files, or no longer show the group. @param {number} count */
async function load(count) {
  const mine = (turn = Symbol());
  const { groups } = await get("groups", { ids: `${group.key}.${count}` });
  if (mine === turn && JSON.stringify(groups[0]) !== JSON.stringify(group)) updateViewer(groups[0]);
}

const keeper = () =>
  group.files.find(({ fate }) => fate === "keeper" || fate === "suggested") ?? group.files[0];
/** The file that all are laid on: the keeper, unless it lost the tag that turns it upright. */
function upright() {
  const own = keeper().lacks.includes("orientation") ? group.files[0] : keeper();
  return [group.files.find(({ holds }) => holds.includes("orientation")), own].find((one) => one && !one.trouble);
}

const asSeen = () => ({ ...group, files: group.files.filter(({ id }) => seen.has(id)) });

/** @param {number} step */
function following(step) {
  const { files } = group;
  return files[(files.indexOf(file) + step + files.length) % files.length];
}

/** @param {GroupFile} next */
function show(next) {
  file = next;
  seen.add(file.id);
  if (file !== keeper()) previous = file.id;
  const others = group.files.filter((other) => other !== keeper());
  const version = others.find(({ id }) => id === previous) ?? others[0] ?? file;
  keepingFocus(viewer, () => {
    drawHeader();
    drawStrips(group.files, file, show);
    drawFooter(mode === "one" ? file : version);
  });
  byId("viewer-tabs").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  showOnStage(mode, file, [keeper(), version], following(1));
  if (group.more && group.files.length - group.files.indexOf(file) <= MORE_FILES / 2) {
    load(group.files.length + MORE_FILES);
  }
}

/** @param {Mode} name */
function setMode(name) {
  mode = mode === name ? "one" : name;
  show(file);
}

function drawHeader() {
  const tabs = group.files.map((other, number) => {
    const properties = { name: `tab-${other.id}`, title: other.name, onclick: () => show(other) };
    const ariaCurrent = `${other === file}`;
    if (group.kind !== "burst") return el("button", { ...properties, ariaCurrent }, `${number + 1}`);
    const mark = other.dropped ? " ✕" : (other.fate === "keeper" || other.fate === "keep") && " ✓";
    return el(
      other.dropped ? "button.frame.dropped" : "button.frame",
      { ...properties, ariaCurrent },
      other.image && el("img", { alt: "", loading: "lazy", src: `image/${other.image}/small` }),
      el("span", {}, `${number + 1}`, mark),
    );
  });
  fill(byId("viewer-tabs"), tabs);
  /** @param {(typeof MODES)[number]} itsMode */
  const button = ({ name, label, key }) => {
    const properties = { name, title: `Key: ${key.toUpperCase()}`, onclick: () => setMode(name) };
    return el("button", { ...properties, ariaPressed: `${mode === name}` }, label);
  };
  fill(modes, itsModes().map(button)).hidden = !canCompare();
}

const canCompare = () => group.kind !== "exact";
const itsModes = () => MODES.filter(({ name }) => name !== "difference" || group.kind !== "inside");

/** @param {GroupFile} compared */
function drawFooter(compared) {
  /** @param {Choice} name @param {string} label @param {string} key */
  const button = (name, label, key) =>
    el("button", { name, title: `Key: ${key}`, onclick: () => choose(name, asSeen(), file) }, label);
  const forGroup = el(
    "div.actions",
    {},
    group.status !== "distinct" && button("distinct", keepAll(group), "N"),
    (group.status !== "open" || group.has_decision) && button("reset", "Reset", "R"),
  );
  const unseen = canCompare() && group.files.length + group.more - asSeen().files.length;
  const note = unseen && el("small.dim", {}, `${unseen} more stay until you have seen them`);
  fill(
    byId("viewer-file"),
    el("div.choices", {}, verdict(file), buttons(asSeen(), file), forGroup, note),
    canCompare() && !isRelated(group) && differences(group, compared, keeper()),
    el("div.details", {}, details(group, file)),
  );
}

byId("zoom-out").before(modes);
byId("stage").after(strips);
byId("zoom-in").onclick = () => zoomBy(2);
byId("zoom-out").onclick = () => zoomBy(1 / 2);
byId("viewer-close").onclick = () => viewer.close();
whenChanged(() => viewer.open && load(group.files.length));

viewer.onclose = () => {
  if (viewer.open) return; // opened again before this event came
  closeStage();
  const element = [...document.querySelectorAll(".group")].find((e) => e.group?.key === group.key);
  const thumb = element?.querySelector(`[name="thumb-${file.id}"]`);
  (thumb ?? element?.querySelector(".thumb"))?.focus();
};

/**
 * Whether the key meant something here.
 * @param {string} key
 * @param {boolean} shift
 */
export function viewerKey(key, shift) {
  const arrow = { arrowleft: [1, 0], arrowright: [-1, 0], arrowup: [0, 1], arrowdown: [0, -1] }[key];
  const factor = { "+": 2, "=": 2, "-": 1 / 2, 0: 0 }[key];
  const itsMode = canCompare() && itsModes().find((one) => one.key === key);
  if (arrow && (shift || arrow[1])) pan(arrow[0] * PAN, arrow[1] * PAN);
  else if (arrow) show(following(-arrow[0]));
  else if (factor !== undefined) zoomBy(factor);
  else if (itsMode) setMode(itsMode.name);
  else return chooseByKey(key, asSeen(), file);
  return true;
}
