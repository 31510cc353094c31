// Small helpers for the page. Text only ever becomes text nodes, so a name cannot become markup.

/** @template {string} Id @param {Id} id */
export const byId = (id) => /** @type {ById[Id]} */ (document.getElementById(id));

/** @type {Record<string, string>} */
export const KINDS = {
  exact: "Exact duplicates",
  "same-pixels": "Same pixels",
  "same-photo": "Same photo",
  similar: "Similar",
  "same-streams": "Same streams",
  "same-video": "Same video",
  "part-of": "Part of a video",
  burst: "Burst",
  inside: "Inside a picture",
};

/** Whether its pictures are different ones, and no versions of each other. @param {Group} group */
export const isRelated = ({ kind }) => kind === "burst" || kind === "inside";

/** The words for keeping all of its files. @param {Group} group */
export const keepAll = (group) => (isRelated(group) ? "Keep all" : "Not duplicates");

export const TROUBLES = {
  cleaned: "Cleaned away",
  missing: "No longer there",
  changed: "Changed since the scan",
};

/** @param {number} n @param {string} noun */
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {Child} child @returns {(Node | string)[]} */
function nodesOf(child) {
  if (child instanceof Array) return child.flatMap(nodesOf);
  return child ? [child instanceof Node ? child : `${child}`] : [];
}

/** @template {Element} Parent @param {Parent} parent @param {...Child} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...nodesOf(children));
  return parent;
}

/**
 * `el("p.dim", {title: "…"}, children…)`. Falsy children are left out.
 * @template {string} Selector
 * @param {Selector} selector
 * @param {Partial<ElementOf<Selector>>} [properties]
 * @param {...Child} children
 */
export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.classList.add(...classes);
  return /** @type {ElementOf<Selector>} */ (fill(element, children));
}

/**
 * Runs `redraw`, and gives the focus back to whatever then has the same `name`.
 * @param {HTMLElement} parent
 * @param {() => unknown} redraw
 */
export function keepingFocus(parent, redraw) {
  const name = parent.contains(document.activeElement) && document.activeElement?.getAttribute("name");
  redraw();
  if (!name) return;
  const again = parent.querySelector(`[name="${CSS.escape(name)}"]`);
  (again ?? parent.querySelector("button"))?.focus({ preventScroll: true });
}

/** @type {number | undefined} */
let timer;

/** @param {string} text @param {Child} [action] */
export function toast(text, action) {
  const box = fill(byId("toast"), el("span", {}, text), action);
  box.togglePopover(false); // shown anew, it lies above any open dialog
  box.togglePopover(true);
  clearTimeout(timer);
  timer = setTimeout(() => box.togglePopover(false), action ? 10000 : 5000);
}

/**
 * Shows the dialog. Without `buttons` it cannot be closed.
 * @param {string} title
 * @param {Child} body
 * @param {Child} [buttons]
 */
export function dialog(title, body, buttons) {
  const box = byId("dialog");
  fill(
    box,
    el("h2", { id: "dialog-title" }, title),
    el("div.body", { tabIndex: 0 }, body),
    buttons && el("footer", {}, buttons),
  );
  box.oncancel = (event) => buttons || event.preventDefault();
  if (!box.open) box.showModal();
  box.querySelector("[type=radio]:checked, [autofocus], footer button")?.focus({ preventScroll: true });
}

/** @type {EventTarget | null} */
let pressed = null;

// A click may close a dialog or redraw the page, so the second of a double click could land on something else.
for (const type of /** @type {const} */ (["mousedown", "click"])) {
  /** @param {MouseEvent} event */
  const guard = (event) => {
    if (event.detail < 2) pressed = event.target;
    else if (event.target !== pressed) {
      event.stopPropagation();
      event.preventDefault();
    }
  };
  addEventListener(type, guard, { capture: true });
}

/** For a button that must not act twice, even if it is still there. */
export const ignoreSecondClick = () => (pressed = null);

// Enter confirms, as in a form, unless the focus is on a control that it might be meant for.
byId("dialog").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  const own = event.target instanceof Element && event.target.matches("button, summary, select, a, [type=checkbox]");
  // A key that is still held from opening the dialog must not answer it.
  if (event.repeat || !own) event.preventDefault();
  if (!event.repeat && !own) byId("dialog").querySelector("footer .primary")?.click();
});

/** @param {string} label */
export const closer = (label) => el("button", { onclick: () => byId("dialog").close() }, label);

/** @param {string} title @param {number} total @param {Child[]} items */
export function listed(title, total, items) {
  const rest = total > items.length && el("li.dim", {}, `and ${total - items.length} more`);
  const rows = items.map((item) => el("li", {}, item));
  return total > 0 && el("details", {}, el("summary", {}, title), el("ul.paths", {}, rows, rest));
}
