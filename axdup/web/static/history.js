// Earlier cleans, imports, retirements, repairs and backups, and the undo of any of them.

import { get } from "./api.js";
import { byId, closer, counted, dialog, el, listed } from "./dom.js";
import { showRunning, startWork } from "./work.js";

/** @type {Record<string, string>} */
const ACTIONS = {
  quarantine: "Moved to quarantine",
  trash: "Moved to the trash",
  delete: "Deleted",
  hardlink: "Replaced with hard links",
  symlink: "Replaced with symlinks",
  reflink: "Shared the blocks of",
  import: "Imported",
  retire: "Retired",
  repair: "Repaired",
  backup: "Backed up",
};

/** @param {{ time: string }} change */
const when = ({ time }) => new Date(`${time}Z`).toLocaleString();

/** @param {Change} change */
function where({ folders, sources }) {
  const from = sources.length ? `, from ${sources.join(", ")}` : "";
  return el("p.where", {}, `In ${folders.join(", ")}${from}`);
}

/** @param {Change} change */
function warnings({ action, status, undoable, purged, standing, unheldVersions }) {
  if (!undoable) return [];
  const { undone, blocked, unheld, away } = standing;
  const gone = action === "import" ? "No longer in the archive" : "Purged, or gone from the quarantine";
  return [
    status === "damaged" && "Its journal is damaged. What is in its quarantine can still be restored.",
    status === "interrupted" && "It has not finished. What it did can be undone.",
    undone && `Back already: ${counted(undone, "file")}.`,
    blocked && `Stuck, since another file has the name now: ${counted(blocked, "file")}.`,
    purged &&
      (action === "backup"
        ? "Its quarantine was purged, so edited and deleted files cannot come back."
        : "Its quarantine was purged. An undo copies what it can back from the keepers."),
    unheld && !purged && `${gone}: ${counted(unheld, "file")}.`,
    away && `On a drive that is not mounted where it was: ${counted(away, "file")}.`,
    unheldVersions && `No exact copy can replace ${counted(unheldVersions, "removed file")}.`,
  ]
    .filter(Boolean)
    .map((text) => el("p.warning", {}, text));
}

/** @param {ListedChange} listedChange */
function fileList({ listed: files, files: count, written, action }) {
  /** @type {Partial<Record<Standing, string>>} */
  const states = {
    undone: "undone",
    blocked: "another file has its name",
    away: "its drive is away",
    unheld: action === "import" ? "not there now" : "not in the quarantine",
  };
  const rows = files.map((file) => {
    const notes = file.written
      ? ["written beside a keeper"]
      : [file.version && "no exact copy", states[file.standing]];
    return [file.path, el("small.dim", {}, notes.filter(Boolean).join(", "))];
  });
  const list = listed(counted(count + written, "file"), count + written, rows);
  if (list) list.open = true;
  return list;
}

/** @param {Change} change */
function question({ action, files, standing, name, time }) {
  const rest = counted(files - (standing.undone ?? 0), "file");
  const which = `${name}, from ${when({ time })}`;
  if (action === "import") return `Take ${rest} of ${which} out of the archive again?`;
  if (action === "repair") return `Put back the damaged bytes of ${rest} of ${which}?`;
  if (action === "backup") return `Make ${rest} in the backup as they were before ${which}?`;
  return `Bring back ${rest} of ${which}?`;
}

/** @param {string} name */
const fetched = (name) => get(`history/${encodeURIComponent(name)}`);
const toHistory = () => el("button.quiet", { onclick: showHistory }, "History");

/** @param {{ name: string }} change */
export async function showUndo({ name }) {
  if (showRunning()) return;
  const change = await fetched(name);
  if (!change.undoable) return showFiles({ name });
  const fromKeepers = el("input", { type: "checkbox" });
  const gone = "The quarantine’s drive is gone for good. Copy the files back from their keepers.";
  const onclick = () => startWork("undo", "Undoing", { name, fromKeepers: fromKeepers.checked });
  const isBringing = !["import", "repair", "backup"].includes(change.action);
  dialog(
    `Undo ${name}`,
    [
      el("p", {}, question(change)),
      where(change),
      warnings(change),
      fileList(change),
      isBringing && change.standing.away && el("label.option", {}, fromKeepers, gone),
    ],
    [closer("Cancel"), el("button.primary", { onclick }, isBringing ? "Bring back" : "Undo it")],
  );
}

/** @param {{ name: string }} change */
async function showFiles({ name }) {
  const change = await fetched(name);
  const body = [el("p", {}, summary(change)), where(change), warnings(change), fileList(change)];
  dialog(name, body, [toHistory(), closer("Close")]);
}

/** @param {Change} change */
const summary = ({ action, files, size }) =>
  `${ACTIONS[action] ?? action}: ${counted(files, "file")}, ${size}`;

/** @param {Change} change */
function entry(change) {
  const { name, status, undoable } = change;
  /** @param {string} label @param {string} ariaLabel @param {(change: Change) => unknown} show */
  const button = (label, ariaLabel, show) =>
    el("button", { ariaLabel, onclick: () => show(change) }, label);
  return el(
    "li",
    {},
    el(
      "header",
      {},
      el("h3", {}, name),
      el("span.dim", {}, when(change)),
      status !== "finished" && el("span.tag", {}, status),
      el("span.gap", {}),
      button("Files", `Files of ${name}`, showFiles),
      undoable && button("Undo…", `Undo ${name}`, showUndo),
    ),
    el("p", {}, summary(change)),
    where(change),
    warnings(change),
  );
}

export async function showHistory() {
  const { changes } = await get("history");
  const body = changes.length
    ? el("ul.history", {}, changes.map(entry))
    : el("p.dim", {}, "Nothing has been cleaned, imported, retired or repaired yet.");
  dialog("History", body, closer("Close"));
  byId("dialog").querySelector(".history button")?.focus(); // so that a long list opens at its top
}

byId("undo").before(el("button.quiet", { id: "history", onclick: showHistory }, "History"));
