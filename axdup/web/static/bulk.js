// One choice for many groups: a dialog shows what it would change, and then applies just that.

import { filters } from "./address.js";
import { post } from "./api.js";
import { TROUBLES, byId, closer, counted, dialog, el, fill, keepingFocus } from "./dom.js";
import { announce, listGroupsOf, save } from "./saving.js";

const ACTIONS = {
  accept: { heading: "Accept the suggestions", confirm: "Accept" },
  prefer: { heading: "Prefer a folder", confirm: "Prefer it" },
  distinct: { heading: "Mark as not duplicates", confirm: "Mark them" },
  reset: { heading: "Reset to the scan’s suggestions", confirm: "Reset them" },
};
const FATES = { keep: "Stays", remove: "Goes", stays: "A clean leaves it" };

/**
 * It applies to the groups that the filters list, `within` a pile or a pair if one is given.
 * `folders` are offered in place of `folder`, if there are several.
 * @param {{ action: BulkRequest["action"], within?: Filters, folder?: string, folders?: string[], title?: string }} options
 */
export async function openBulk({ action, within = {}, folder = "", folders = [folder], title }) {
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
    const shown = await post("bulk/preview", request).catch((error) => `${error.message}`);
    if (mine !== turn) return;
    preview.ariaBusy = "false";
    if (typeof shown === "string") return void fill(preview, el("p.warning", {}, shown));
    keepingFocus(preview, () => fill(preview, drawPreview(shown, request, isFiltered, ask)));
    button.disabled = !shown.groups;
    button.onclick = () => apply({ ...request, key: shown.key });
  }

  /** @param {string} name */
  const option = (name) => {
    const onchange = () => ask({ folder: name });
    const input = el("input", { type: "radio", name: "folder", checked: name === folder, onchange });
    return el("label.option", {}, input, el("span", {}, name));
  };
  fill(preview, el("p.dim", {}, "Working out what would change…"));
  const options = action === "prefer" && folders.map(option);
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
const amount = ({ files, size, at_most }) =>
  files ? `${at_most ? "at most " : ""}${counted(files, "file")}, ${size}` : "nothing";

/**
 * @param {BulkPreview} shown
 * @param {BulkRequest} request
 * @param {boolean} isFiltered
 * @param {(changes: Partial<BulkRequest>) => unknown} ask
 */
function drawPreview(shown, request, isFiltered, ask) {
  const { groups, before, after, by_rule, open, left, standing, sample } = shown;
  const changes = groups ? `${counted(groups, "group")} will change` : "No group will change";
  const override = el("input", {
    type: "checkbox",
    name: "override",
    checked: request.override,
    onchange: () => ask({ override: override.checked }),
  });
  const also = `Also change ${counted(standing, "group")} chosen by hand or marked as not duplicates`;
  const rule =
    `${counted(by_rule.files, "lesser version")} (${by_rule.size}) will be left to the rule: ` +
    "a clean compares each closely with its keeper, and leaves it if anything would be lost.";
  const lines = [
    groups && `From them, a clean would remove ${amount(after)}. Until now: ${amount(before)}.`,
    by_rule.files && rule,
    open && request.action !== "reset" && `Other versions wait for a look in ${counted(open, "group")}.`,
  ];
  const reversal =
    `This reverses an earlier choice in ${counted(shown.reversed, "group")}. ` +
    `A file that you kept there is now to go, such as ${shown.first_reversed}.`;
  const reasons = left.map((item) => el("li", {}, `${counted(item.groups, "group")}: ${item.reason}`));
  return [
    el("p", { role: "status" }, el("b", {}, changes), isFiltered ? ", of those that your filters list." : "."),
    shown.reversed && el("p.warning", {}, reversal),
    lines.map((line) => line && el("p", {}, line)),
    left.length && el("div.dim", {}, "Left as they are:", el("ul", {}, reasons)),
    standing && el("label.option", {}, override, el("span", {}, also)),
    groups && drawSample(sample),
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
