// Whether the photos are backed up, as `axdup status` says.

import { get } from "./api.js";
import { byId, closer, dialog, el } from "./dom.js";
import { isShown, showError } from "./work.js";

/** @param {string} title @param {Problem[]} problems */
const toDo = (title, problems) =>
  problems.length && [
    el("h3", {}, title),
    el("ul.to-do", {}, problems.map(({ what, command }) => el("li", {}, el("p", {}, what), el("code", {}, command)))),
  ];

/** @param {DriveSafety} drive */
const driveRow = ({ name, role, is_backup, facts, doubt }) =>
  el(
    is_backup ? "li.backup" : "li",
    {},
    el("p", {}, el("b", {}, name), ` is ${role}`),
    el("small.dim", {}, facts.join(" · ")),
    doubt && el("p.warning", {}, doubt),
  );

async function showStatus() {
  const waiting = el("p.dim", {}, "Looking at your drives…");
  dialog("Backups", waiting, closer("Close"));
  const status = await get("status").catch((error) => void (isShown(waiting) && showError(error)));
  if (!status || !isShown(waiting)) return;
  const [verdict, ...notes] = status.verdict;
  const body = [
    el(status.ok ? "p.total" : "p.total.warning", {}, verdict),
    notes.map((note) => el("p.dim", {}, note)),
    status.drives.length && el("ul.drives", {}, status.drives.map(driveRow)),
    toDo("To do, in a terminal", status.problems),
    toDo("When you have time", status.reminders),
  ];
  dialog("Backups", body, closer("Close"));
}

byId("views").prepend(el("button.quiet", { id: "show-status", onclick: showStatus }, "Backups"));
