// One group: its heading, and its files side by side.

import { choose } from "./choices.js";
import { KINDS, el, fill, isRelated, keepAll, keepingFocus } from "./dom.js";
import { buttons, details, icon, verdict } from "./file.js";
import { thumbOutlines } from "./outline.js";
import { facts, forget, whenKnown } from "./pictures.js";
import { openViewer, updateViewer } from "./viewer.js";

/** @param {Group} group */
function status(group) {
  if (group.distinct) return isRelated(group) ? "All kept" : "Not duplicates";
  if (group.status === "open") return null;
  return group.in_bulk ? "Chosen in bulk" : "Reviewed";
}

/**
 * Draws the group into its element, unless that shows the same already.
 * @param {GroupElement} element
 * @param {Group} group
 * @param {() => unknown} showMore
 */
export function drawGroup(element, group, showMore) {
  if (JSON.stringify(group) === JSON.stringify(element.group)) return;
  element.group = group;
  forget(element);
  /** @param {Choice} name @param {string} label @param {string} title */
  const button = (name, label, title) =>
    el("button.quiet", { name, title, onclick: () => choose(name, group, group.files[0]) }, label);
  const heading = el(
    "header",
    {},
    el("h2", {}, group.whole ? `Wanted whole: ${group.whole}` : KINDS[group.kind]),
    el("span.dim.saving", {}, group.saving),
    status(group) && el("span.tag.done", {}, status(group)),
    el("span.gap"),
    group.has_decision && button("reset", "Reset", "Key: R"),
    group.status !== "distinct" && button("distinct", keepAll(group), "Key: N"),
  );
  const unseen = group.kind === "exact" ? "" : ", which stay until you have seen them";
  const more =
    group.more && el("button.more", { onclick: showMore }, `Show more: ${group.more} left${unseen}`);
  const cards = group.files.map((file) => card(element, group, file));
  const row = el(group.kind === "burst" ? "div.cards.frames" : "div.cards", {}, cards);
  keepingFocus(element, () => fill(element, heading, row, more));
  updateViewer(group);
}

/** @param {GroupElement} element @param {Group} group @param {GroupFile} file */
function card(element, group, file) {
  const thumb = el("button.thumb", {
    name: `thumb-${file.id}`,
    ariaLabel: `Large view of ${file.name}`,
    onclick: () => openViewer(group, file),
  });
  const show = () => {
    const shown = file.image && !facts.get(file.image)?.failure;
    const src = `image/${file.image}/small`;
    fill(thumb, shown ? el("img", { alt: "", decoding: "async", src }) : icon(file), thumbOutlines(file, facts.get(file.image)));
  };
  if (!file.image || facts.has(file.image)) show();
  else {
    whenKnown(thumb, file.image, () => {
      show();
      // What is known of one picture changes what stands out in the others.
      for (const other of element.querySelectorAll(".card")) {
        const box = other.querySelector(".details");
        if (box) fill(box, details(element.group, other.file));
      }
    });
  }
  const content = [thumb, el("div.details", {}, details(group, file)), verdict(file), buttons(group, file)];
  return Object.assign(el(`div.card.${file.trouble ? "trouble" : file.fate}`, {}, content), { file });
}
