// Small helpers for the page. Text only ever becomes text nodes, so a name cannot become markup.

export const byId = (id) => document.getElementById(id);

export const KINDS = {
  exact: "Exact copies",
  "same-pixels": "Same pixels",
  "same-photo": "Same photo",
  similar: "Similar",
  "same-streams": "Same streams",
  "same-video": "Same video",
  "part-of": "Part of a video",
};

export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return parent;
}

/** `el("p.dim", {title: "…"}, children…)`. Falsy children are left out. */
export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  return fill(element, children);
}

/** Runs `redraw`, and gives the focus back to whatever then has the same `name`. */
export function keepingFocus(parent, redraw) {
  const name = parent.contains(document.activeElement) && document.activeElement.name;
  redraw();
  if (!name) return;
  const again = parent.querySelector(`[name="${CSS.escape(name)}"]`);
  (again ?? parent.querySelector("button"))?.focus({ preventScroll: true });
}

let timer;

export function toast(text, action) {
  const box = fill(byId("toast"), el("span", {}, text), action);
  box.togglePopover(false); // shown anew, it lies above any open dialog
  box.togglePopover(true);
  clearTimeout(timer);
  timer = setTimeout(() => box.togglePopover(false), action ? 10000 : 5000);
}

/** Shows the dialog. Without `buttons` it cannot be closed. */
export function dialog(title, body, buttons) {
  const box = byId("dialog");
  fill(
    box,
    el("h2", { id: "dialog-title" }, title),
    el("div.body", {}, body),
    buttons && el("footer", {}, buttons),
  );
  box.oncancel = (event) => buttons || event.preventDefault();
  if (!box.open) box.showModal();
  box.querySelector("[type=radio]:checked, [autofocus], footer button")?.focus();
}

// Enter confirms, as in a form, unless the focus is on a control that it might be meant for.
byId("dialog").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  const own = event.target.matches("button, summary, select, a, [type=checkbox]");
  // A key that is still held from opening the dialog must not answer it.
  if (event.repeat || !own) event.preventDefault();
  if (!event.repeat && !own) byId("dialog").querySelector("footer .primary")?.click();
});

export const closer = (label) => el("button", { onclick: () => byId("dialog").close() }, label);

export function listed(title, total, items) {
  const rest = total > items.length && el("li.dim", {}, `and ${total - items.length} more`);
  const rows = items.map((item) => el("li", {}, item));
  return total > 0 && el("details", {}, el("summary", {}, title), el("ul.paths", {}, rows, rest));
}
