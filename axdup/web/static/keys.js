// The keyboard.

import { chooseByKey, takeBack } from "./choices.js";
import { byId, closer, dialog } from "./dom.js";
import { neighbour } from "./list.js";
import { viewerKey } from "./viewer.js";

export function showKeys() {
  dialog("Keys", byId("keys").content.cloneNode(true), closer("Close"));
}

function focus(card) {
  card?.querySelector(".thumb").focus({ preventScroll: true });
  const group = card?.closest(".group");
  (group?.offsetHeight < innerHeight - 80 ? group : card)?.scrollIntoView({ block: "nearest" });
}

/** Whether the key meant something here. */
function listKey(key, target) {
  const [group, card] = [target.closest(".group"), target.closest(".card")];
  if (key === "/") byId("path").focus();
  else if (key === "?") showKeys();
  else if (key === "arrowdown" || (key === "arrowup" && group)) {
    neighbour(group, key === "arrowdown" ? 1 : -1).then((g) => focus(g?.querySelector(".card")));
  } else if (card && key === "arrowleft") focus(card.previousElementSibling);
  else if (card && key === "arrowright") focus(card.nextElementSibling);
  else if (card) return chooseByKey(key, group.group, card.file);
  else return group && ["n", "r"].includes(key) && chooseByKey(key, group.group, group.group.files[0]);
  return true;
}

addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || byId("dialog").open) return;
  if (target.matches("select") || (target.matches("input") && key !== "arrowdown")) return;
  if (event.repeat && !key.startsWith("arrow")) return;
  if (key === "u") takeBack();
  else if (byId("viewer").open ? viewerKey(key, event.shiftKey) : listKey(key, target)) {
    event.preventDefault();
  }
});
