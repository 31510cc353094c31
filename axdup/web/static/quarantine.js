// What cleans and backups have set aside, each beside what was kept.

import { get } from "./api.js";
import { byId, closer, counted, dialog, el, fill } from "./dom.js";
import { isShown, showError, showRunning, startWork } from "./work.js";

const PAGE = 60;
const TYPING_MS = 250;

/** @type {Record<SetAside["cause"], string>} */
const CAUSES = {
  duplicate: "A duplicate",
  version: "Last copy. A similar file was kept",
  edited: "Last copy from before an edit",
  deleted: "Last copy. Deleted from the archive",
  damaged: "Damaged, and repaired since",
};

/** @param {Amounts} amounts */
const amount = ({ files, size }) => `${counted(files, "file")}, ${size}`;

/** @param {SetAside} photo @param {"gone" | "kept"} side @param {string} label */
function figure(photo, side, label) {
  const place = photo[side];
  /** @param {string} text */
  const blank = (text) => el("div.picture", {}, el("small.dim", {}, text));
  if (!place) return el("figure", {}, blank(photo.cause === "deleted" ? "Nothing took its place" : "What was kept is no longer there"));
  const address = `quarantine/${photo.id}/${side}`;
  const onerror = () => picture.replaceWith(blank("No picture"));
  const picture = place.picture
    ? el("a.picture", { href: `${address}/large`, target: "_blank" }, el("img", { loading: "lazy", alt: `${label}: ${place.name}`, onerror, src: `${address}/small` }))
    : blank("No picture");
  const caption = [el("p", {}, el("b", {}, `${label} `), el("bdi", {}, place.name)), el("small.dim", {}, place.folder)];
  return el(`figure.${side}`, {}, picture, el("figcaption", {}, caption));
}

/** @param {SetAside} photo @param {() => unknown} bringBack */
function entry(photo, bringBack) {
  const { cause, kept, gone, companions, size, change, time } = photo;
  const isOrphan = cause === "duplicate" && !kept;
  const words = isOrphan ? "May be the last copy" : CAUSES[cause];
  const day = new Date(`${time}Z`).toLocaleDateString();
  return el(
    "li",
    {},
    figure(photo, "gone", "Removed"),
    figure(photo, "kept", "Kept"),
    el(
      "div.about",
      {},
      el(
        "div",
        {},
        el("p", {}, isOrphan || !["duplicate", "damaged"].includes(cause) ? el("mark", {}, words) : words),
        companions.length && el("small", {}, `With ${companions.join(", ")}`),
        el("small.dim", {}, `${size} · ${change} · ${day}`),
      ),
      cause !== "damaged" && el("button", { ariaLabel: `Bring back ${gone.name}`, onclick: bringBack }, "Bring back"),
    ),
  );
}

/** @param {Quarantine} quarantine */
function askToEmpty({ key, all, copies, last }) {
  const onclick = () => startWork("purge", "Emptying the quarantine", { key, lastCopies: tick.checked });
  const confirm = el("button.primary", { onclick, disabled: !copies.files }, "Delete");
  const question = el("p.total", {});
  const onchange = () => {
    const going = tick.checked ? all : copies;
    confirm.disabled = !going.files;
    question.textContent = going.files ? `Delete ${amount(going)}?` : "Only last copies are left.";
  };
  const tick = el("input", { type: "checkbox", onchange });
  const lastCopies = counted(last.files, "file") + (last.files === 1 ? " is a last copy" : " are last copies");
  onchange();
  const body = [
    question,
    copies.files && el("p", {}, "Each duplicate is first compared with the file that was kept, and stays if that is gone or has changed."),
    last.files && el("p.warning", {}, `${lastCopies} (${last.size}). No undo can bring a last copy back once it is deleted.`),
    last.files && el("label.option", {}, tick, "Delete the last copies for good"),
  ];
  dialog("Empty the quarantine", body, [el("button", { onclick: () => showQuarantine() }, "Cancel"), confirm]);
}

/** @param {{ path: string, count: number, top: number }} [place] where the person had got to */
async function showQuarantine({ path, count, top } = { path: "", count: PAGE, top: 0 }) {
  const waiting = el("p.dim.wide", {}, "Looking…");
  dialog("Quarantine", waiting, closer("Close"));
  const quarantine = await get("quarantine", { path, count }).catch((error) => void (isShown(waiting) && showError(error)));
  if (!quarantine || !isShown(waiting)) return;
  if (!quarantine.all.files) {
    const text = "No photo is in the quarantine. What a clean or a backup removes waits here until you delete it.";
    return dialog("Quarantine", el("p", {}, text), closer("Close"));
  }
  const list = el("ul.set-aside.wide", {});
  const none = el("p.dim", {}, "No photo in the quarantine matches.");

  /** @param {SetAside} photo */
  const bringBack = ({ id }) => {
    if (showRunning()) return;
    const place = { path, count: Math.max(PAGE, list.children.length), top: list.parentElement?.scrollTop ?? 0 };
    byId("dialog").addEventListener("close", () => showQuarantine(place), { once: true });
    startWork("bring-back", "Bringing back", { id });
  };
  /** @param {Quarantine} page @param {number} start */
  const draw = ({ photos, total }, start) => {
    fill(list, [...list.children].slice(0, start), photos.map((photo) => entry(photo, () => bringBack(photo))));
    more.hidden = list.children.length >= total;
    none.hidden = total > 0;
  };
  /** @param {number} start */
  const load = async (start) => {
    const typed = search.value;
    const page = await get("quarantine", { path: typed, start, count: PAGE });
    if (typed !== search.value || !isShown(list)) return;
    path = typed;
    if (page.key === quarantine.key) draw(page, start);
    else showQuarantine({ path, count: PAGE, top: 0 });
  };
  let timer = 0;
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(load, TYPING_MS, 0);
  };
  const label = "Find a name or a folder";
  const search = el("input", { type: "search", value: path, placeholder: label, ariaLabel: label, oninput });
  const more = el("button", { onclick: () => load(list.children.length) }, "Show more");
  const empty = el("button", { onclick: () => showRunning() || askToEmpty(quarantine) }, "Empty the quarantine…");
  const head = el("div.quarantine-head", {}, el("p.total", {}, amount(quarantine.all)), search);
  draw(quarantine, 0);
  dialog("Quarantine", [head, list, none, more], [closer("Close"), empty]);
  list.parentElement?.scrollTo(0, top);
}

const open = () => showRunning() || showQuarantine();
byId("views").prepend(el("button.quiet", { id: "show-quarantine", onclick: open }, "Quarantine"));
