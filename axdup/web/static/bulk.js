// One choice for many groups: a dialog shows what it would change, and then applies just that.

import { filters } from "./address.js";
import { post } from "./api.js";
import { TROUBLES, byId, closer, counted, dialog, el, fill, keepingFocus } from "./dom.js";
import { announce, listGroupsOf, save } from "./saving.js";

const ACTIONS = {
  accept: { heading: "Accept the suggestions", confirm: "Accept", mark: "reviewed" },
  prefer: { heading: "Prefer a folder", confirm: "Prefer it", mark: "reviewed" },
  distinct: { heading: "Mark as not duplicates", confirm: "Mark them", mark: "not duplicates" },
  reset: { heading: "Reset to the scan’s suggestions", confirm: "Reset them", mark: "not reviewed" },
};
const FATES = { keep: "Stays", remove: "Goes", stays: "A clean leaves it" };

/**
 * It applies to the groups that the filters list, `within` a pile or a pair if one is given.
 * `picker` draws the folders that are offered in place of `folder`.
 * @param {{ action: BulkRequest["action"], within?: Filters, folder?: string, picker?: (pick: (folder: string) => unknown) => Child, title?: string }} options
 */
export async function openBulk({ action, within = {}, folder = "", picker, title }) {
  const asked = { action, filters: { ...filters(), ...within }, folder, override: false };
  const isFiltered = Object.entries(filters()).some(([id, value]) => value && id !== "order" && !within[id]);
  const { heading, confirm } = ACTIONS[action];
  const preview = el("div.bulk-preview", { tabIndex: -1, autofocus: true });
  const button = el("button.primary", {}, confirm);
  /** @type {symbol} */
  let turn;

  /** @param {Partial<BulkRequest>} [changes] */
  async function ask(changes) {
    const request = { ...Object.assign(asked, changes) };
    const mine = (turn = Symbol());
    button.disabled = true;
    preview.ariaBusy = "true";
    // A close look at many versions takes minutes. The choice can be saved without waiting for it.
    while (true) {
      const shown = await post("bulk/preview", { ...request, inParts: true }).catch((error) => `${error.message}`);
      if (mine !== turn || !preview.isConnected || !byId("dialog").open) return;
      preview.ariaBusy = "false";
      button.disabled = typeof shown === "string" || !shown.groups;
      if (typeof shown === "string") return void fill(preview, el("p.warning", {}, shown));
      keepingFocus(preview, () => fill(preview, drawPreview(shown, request, isFiltered, ask)));
      button.onclick = () => apply({ ...request, key: shown.key });
      if (!("unplanned" in shown)) return;
    }
  }

  fill(preview, el("p.dim", {}, "Working out what would change…"));
  const options = picker?.((other) => ask({ folder: other }));
  dialog(title ?? heading, [options, preview], [closer("Cancel"), button]);
  await ask();
}

/** @param {BulkRequest & { key: string }} request */
function apply(request) {
  byId("dialog").close();
  save("bulk", request, ({ step }) => {
    announce(step, el("button", { onclick: () => listGroupsOf(step) }, "Show them"));
  });
}

/** @param {Amount} amount */
const amount = ({ files, size }) => (files ? `${counted(files, "file")}, ${size}` : "nothing");

/** @param {BulkDifference} shown */
function drawReversal({ reversed, now_going, now_staying }) {
  const sentences = [
    `This reverses an earlier choice in ${counted(reversed, "group")}.`,
    now_going && `${counted(now_going.files, "file")} that you kept will go, such as ${now_going.first}.`,
    now_staying && `${counted(now_staying.files, "file")} that you let go will stay, such as ${now_staying.first}.`,
  ];
  return el("p.warning", {}, sentences.filter(Boolean).join(" "));
}

/**
 * @param {BulkDifference} shown
 * @param {BulkRequest["action"]} action
 * @param {boolean} isFiltered
 */
function drawDifference(shown, action, isFiltered) {
  const { changed, unchanged, before, after, spared, open } = shown;
  const marked = `${counted(unchanged, changed ? "more group" : "group")} will be marked as ${ACTIONS[action].mark}`;
  const isOnlyMarking = !changed && unchanged && action !== "prefer";
  const changes = changed ? `${counted(changed, "group")} will change` : "No group will change";
  const swaps = before.only && after.only;
  const lines = [
    changed && `From these groups, a clean would then remove ${amount(after)}. Until now: ${amount(before)}.`,
    swaps && `${counted(after.only, "file")} will go in place of ${counted(before.only, "other")}.`,
    !changed && unchanged && `A clean removes the same from these groups as before: ${amount(after)}.`,
    unchanged && !isOnlyMarking && `${marked}, with the same files kept as now.`,
    spared && `A clean would leave ${counted(spared, "duplicate")} all the same. The cards say why.`,
    open && action !== "reset" && `Other versions wait for a look in ${counted(open, "group")}.`,
  ];
  const scope = isFiltered ? ", of those that your filters list." : ".";
  return [
    el("p", { role: "status" }, el("b", {}, isOnlyMarking ? marked : changes), scope),
    shown.reversed && drawReversal(shown),
    lines.map((line) => line && el("p", {}, line)),
  ];
}

/**
 * @param {BulkPreview} shown
 * @param {BulkRequest} request
 * @param {boolean} isFiltered
 * @param {(changes: Partial<BulkRequest>) => unknown} ask
 */
function drawPreview(shown, request, isFiltered, ask) {
  const { groups, left, standing } = shown;
  const override = el("input", {
    type: "checkbox",
    name: "override",
    checked: request.override,
    onchange: () => ask({ override: override.checked }),
  });
  const also = `Also change ${counted(standing, "group")} chosen by hand or marked as not duplicates`;
  const reasons = left.map((item) => el("li", {}, `${counted(item.groups, "group")}: ${item.reason}`));
  return [
    "unplanned" in shown
      ? el("p", {}, `Working out what would change… ${counted(shown.unplanned, "group")} to go. You need not wait.`)
      : drawDifference(shown, request.action, isFiltered),
    left.length && el("div.dim", {}, "Left as they are:", el("ul", {}, reasons)),
    standing && el("label.option", {}, override, el("span", {}, also)),
    groups && "sample" in shown && drawSample(shown.sample),
    groups && el("p.dim", {}, "No file changes until you clean, and you can take this back."),
  ];
}

/** @param {SampleFile[][]} sample */
function drawSample(sample) {
  /** @param {SampleFile} sampleFile */
  const figure = ({ path, fate, reason, trouble, picture }) => {
    const image = picture && el("img", { alt: "", src: `image/${picture}/small` });
    if (image) image.onerror = () => image.remove();
    const notes = [path, !trouble && reason].map((text) => text && el("small", {}, text));
    const caption = el("figcaption", {}, el("b", {}, trouble ? TROUBLES[trouble] : FATES[fate]), notes);
    return el(`figure.${fate}`, {}, image, caption);
  };
  const rows = sample.map((files) => el("li", {}, files.map(figure)));
  return el("ul.bulk-sample", { ariaLabel: "A sample of the groups", tabIndex: 0 }, rows);
}
