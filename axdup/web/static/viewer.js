// The large view. It flips between a group's files in place: zoom and position stay as they are.

import { chooseByKey } from "./choices.js";
import { byId, el, fill, keepingFocus } from "./dom.js";
import { buttons, details, icon, verdict } from "./file.js";

const MOST_ZOOM = 32;
const PAN = 80;

const viewer = byId("viewer");
const stage = byId("stage");
const images = new Map();
let group, file, zoom, x, y;

export function openViewer(itsGroup, first) {
  [group, zoom, x, y] = [itsGroup, 1, 0, 0];
  viewer.showModal();
  show(first);
}

export function updateViewer(newer) {
  if (!viewer.open || newer.id !== group.id) return;
  group = newer;
  show(group.files.find(({ id }) => id === file.id) ?? group.files[0]);
}

function show(next) {
  file = next;
  const tabs = group.files.map((other, number) => {
    const properties = { name: `tab-${other.id}`, title: other.name, onclick: () => show(other) };
    return el("button", { ...properties, ariaCurrent: `${other === file}` }, `${number + 1}`);
  });
  keepingFocus(viewer, () => {
    fill(byId("viewer-tabs"), tabs);
    const about = el("div.details", {}, verdict(file), details(group, file));
    fill(byId("viewer-file"), about, buttons(group, file));
  });
  draw();
  if (following(1).picture) image(following(1), "large"); // so that the first flip is instant
}

function following(step) {
  return group.files.at((group.files.indexOf(file) + step) % group.files.length);
}

function image({ picture }, size) {
  const src = `image/${picture}/${size}`;
  if (!images.has(src)) {
    images.set(src, el("img", { alt: "", draggable: false, onload: draw, onerror: draw, src }));
  }
  return images.get(src);
}

function draw() {
  if (!viewer.open) return;
  // The sharpest that has arrived. Every pixel is fetched only when the zoom calls for it.
  const sizes = file.picture ? [...(zoom > 1 ? ["full"] : []), "large", "small"] : [];
  const candidates = sizes.map((size) => image(file, size));
  const best = candidates.find((one) => one.complete && one.naturalWidth);
  stage.ariaBusy = `${candidates.some((one) => !one.complete)}`;
  stage.classList.toggle("zoomed", zoom > 1);
  if (best) best.style.transform = `translate(${x}px, ${y}px) scale(${zoom})`;
  if (stage.firstChild !== best) fill(stage, best ?? (stage.ariaBusy === "false" && icon(file)));
}

function pan(dx, dy) {
  const within = (value, side) => Math.max(-side, Math.min(side, value));
  x = within(x + dx, ((zoom - 1) * stage.clientWidth) / 2);
  y = within(y + dy, ((zoom - 1) * stage.clientHeight) / 2);
  draw();
}

/** About the pointer if there is one, else about the middle. */
function zoomBy(factor, pointer) {
  const box = stage.getBoundingClientRect();
  const px = pointer ? pointer.clientX - box.left - box.width / 2 : 0;
  const py = pointer ? pointer.clientY - box.top - box.height / 2 : 0;
  const before = zoom;
  zoom = Math.max(1, Math.min(MOST_ZOOM, zoom * factor));
  pan((x - px) * (zoom / before - 1), (y - py) * (zoom / before - 1));
}

byId("zoom-in").onclick = () => zoomBy(2);
byId("zoom-out").onclick = () => zoomBy(1 / 2);
byId("viewer-close").onclick = () => viewer.close();
stage.ondblclick = (event) => zoomBy(zoom > 1 ? 0 : 4, event);
stage.onwheel = (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / 400), event);
};
stage.onpointerdown = (down) => {
  let last = down;
  stage.setPointerCapture(down.pointerId);
  stage.onpointermove = (move) => {
    if (move.pointerId !== down.pointerId) return;
    pan(move.clientX - last.clientX, move.clientY - last.clientY);
    last = move;
  };
  stage.onpointerup = stage.onpointercancel = () => {
    stage.onpointermove = null;
    const swipe = last.clientX - down.clientX;
    if (zoom === 1 && Math.abs(swipe) > 50) show(following(-Math.sign(swipe)));
  };
};

viewer.onclose = () => {
  if (viewer.open) return; // opened again before this event came
  images.clear();
  stage.replaceChildren();
  const element = [...document.querySelectorAll(".group")].find((e) => e.group.id === group.id);
  element?.querySelector(`[name="thumb-${file.id}"]`)?.focus();
};

/** Whether the key meant something here. */
export function viewerKey(key, shift) {
  const arrow = { arrowleft: [1, 0], arrowright: [-1, 0], arrowup: [0, 1], arrowdown: [0, -1] }[key];
  const factor = { "+": 2, "=": 2, "-": 1 / 2, 0: 0 }[key];
  if (arrow && (shift || arrow[1])) pan(arrow[0] * PAN, arrow[1] * PAN);
  else if (arrow) show(following(-arrow[0]));
  else if (factor !== undefined) zoomBy(factor);
  else return chooseByKey(key, group, file);
  return true;
}
