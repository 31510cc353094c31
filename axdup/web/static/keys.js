// The keyboard.

import { chooseByKey } from "./choices.js";
import { byId, closer, dialog } from "./dom.js";
import { firstOnScreen, neighbour, onScreen } from "./list.js";
import { redo, takeBack } from "./saving.js";
import { viewerKey } from "./viewer.js";

const GROUP_KEY = /^([kxnfr]|enter|arrow.*)$/;

const first = () => byId("groups").querySelector(".card");

export function showKeys() {
  dialog("Keys", byId("keys").content.cloneNode(true), closer("Close"));
}

/** @param {Element | null | undefined} card */
function focus(card) {
  if (!card) return;
  card.querySelector(".thumb")?.focus({ preventScroll: true });
  const group = card.closest(".group");
  (group && group.offsetHeight < innerHeight - 80 ? group : card).scrollIntoView({ block: "nearest" });
}

/**
 * In lower case. On a keyboard without Latin letters, it is the letter in that position.
 * @param {KeyboardEvent} event
 */
function keyOf({ key, code }) {
  const foreign = /^[^\p{ASCII}\p{Script=Latin}]+$/u.test(key);
  if (foreign && code.startsWith("Key")) return code.slice(-1).toLowerCase();
  // A Russian keyboard has these two in the place of the slash and the question mark.
  return (code === "Slash" && { ".": "/", ",": "?" }[key]) || key.toLowerCase();
}

/**
 * Whether the key meant something here.
 * @param {string} key
 * @param {HTMLElement} target
 */
function listKey(key, target) {
  const [group, card] = [target.closest("#groups .group"), target.closest("#groups .card")];
  const unseen = group && !onScreen(card ?? group);
  if (key === "/") {
    if (!byId("path").checkVisibility()) byId("tools").showPopover();
    byId("path").focus();
  } else if (key === "?") showKeys();
  else if (unseen && key === " ") return target.blur(); // so that it scrolls, and presses nothing
  // Nothing is chosen unseen: the key only brings the focus to what is on screen.
  else if (unseen ? GROUP_KEY.test(key) : !group && key === "arrowdown") focus(firstOnScreen() ?? first());
  else if (group && (key === "arrowdown" || key === "arrowup")) {
    neighbour(group, key === "arrowdown" ? 1 : -1).then((g) => focus(g?.querySelector(".card")));
  } else if (card && key === "arrowleft") focus(card.previousElementSibling);
  else if (card && key === "arrowright") focus(card.nextElementSibling);
  else if (card && group) return chooseByKey(key, group.group, card.file);
  else return group && ["n", "r"].includes(key) && chooseByKey(key, group.group, group.group.files[0]);
  return true;
}

/**
 * Undo or redo, if that is what the key asks for.
 * @param {string} key
 * @param {KeyboardEvent} event
 */
function stepFor(key, { ctrlKey, metaKey, shiftKey }) {
  const command = ctrlKey || metaKey;
  if (key === (command ? "z" : "u")) return shiftKey ? redo : takeBack;
  return ctrlKey && key === "y" && redo;
}

/** Whether a field needs the key for itself. @param {HTMLElement} target @param {string} key */
function isMeantFor(target, key) {
  if (target.matches("[type=range]")) return key.startsWith("arrow");
  if (target.matches("[type=checkbox]")) return key === " ";
  return target.matches("input") && !(target.id === "path" && key === "arrowdown");
}

addEventListener("keydown", (event) => {
  const { target } = event;
  if (!(target instanceof HTMLElement)) return;
  const key = keyOf(event);
  if (event.altKey || byId("dialog").open || target.matches("select")) return;
  if (isMeantFor(target, key)) return;
  if (event.repeat && !key.startsWith("arrow")) return;
  const step = stepFor(key, event);
  if (step) step();
  else if (event.ctrlKey || event.metaKey) return;
  else if (!(byId("viewer").open ? viewerKey(key, event.shiftKey) : listKey(key, target))) return;
  event.preventDefault();
});
