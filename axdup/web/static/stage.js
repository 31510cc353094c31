// The pictures of the large view: one, two side by side, or the difference between two.

import { get } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { icon } from "./file.js";
import { followGestures } from "./gestures.js";
import { outlines } from "./outline.js";
import { Scene } from "./scene.js";
import { frameOf } from "./strips.js";

const MOST_IMAGES = 24;

/** @typedef {"one" | "both" | "difference"} Mode */
/** @typedef {{ busy?: boolean, best?: HTMLImageElement, matrix?: DOMMatrix, note?: string }} Layer */

const stage = byId("stage");
const panes = [0, 1].map(() => el("div.pane", {}, el("div.layers"), el("p.caption")));
/** @type {Map<string, HTMLImageElement>} */
const images = new Map();
const answers = new Map();
let scene = new Scene();
/** @type {GroupFile} */
let base;
/** @type {{ mode: Mode, file: GroupFile, pair: GroupFile[] } | null} */
let shown;
/** @type {(step: number) => unknown} */
let onSwipe;
let aligns = true;

/**
 * `first` is the file that all others are laid on.
 * @param {GroupFile} first
 * @param {(step: number) => unknown} swipe
 * @param {boolean} aligning or else each picture is shown whole
 */
export function openStage(first, swipe, aligning) {
  [scene, base, onSwipe, aligns] = [new Scene(), first, swipe, aligning];
}

export function closeStage() {
  shown = null;
  images.clear();
  answers.clear();
  stage.replaceChildren();
}

/**
 * `pair` is the keeper and a version.
 * @param {Mode} mode
 * @param {GroupFile} file
 * @param {GroupFile[]} pair
 * @param {GroupFile} next
 */
export function showOnStage(mode, file, pair, next) {
  shown = { mode, file, pair };
  draw();
  if (next.image && next.seconds == null) layer(next, ["large"]); // so that a flip is instant
}

/**
 * Undefined until it has come.
 * @template {keyof Gets} Path
 * @param {Path} path
 * @param {object} [query]
 * @returns {Gets[Path] | undefined}
 */
function answer(path, query) {
  const key = JSON.stringify([path, query]);
  if (!answers.has(key)) {
    answers.set(key, undefined);
    get(path, query)
      .catch((error) => ({ failure: error.message }))
      .then((found) => {
        if (answers.has(key)) answers.set(key, found);
        draw();
      });
  }
  return answers.get(key);
}

/** Those that were used longest ago are let go, since each may hold 64 megapixels. @param {string} src */
function image(src) {
  const found = images.get(src) ?? el("img", { alt: "", draggable: false, onload: draw, onerror: draw, src });
  images.delete(src);
  images.set(src, found);
  const [oldest] = images.keys();
  if (images.size > MOST_IMAGES) images.delete(oldest);
  return found;
}

/**
 * The sharpest picture of a file that has arrived, its place in the scene, and what to say of it.
 * @param {GroupFile} file
 * @param {string[]} [sizes]
 * @returns {Layer}
 */
function layer(file, sizes = [...(scene.zoom > 1 ? ["full"] : []), "large", "small"]) {
  if (!file.image) return {};
  const frame = frameOf(file);
  if (frame === null) return { note: "This moment is not in this video" };
  if (frame) sizes = ["large"];
  const candidates = sizes.map((size) => image(`image/${file.image}/${size}${frame}`));
  const best = candidates.find((one) => one.complete && one.naturalWidth);
  const isBase = file.image === base.image || !base.image;
  /** @type {Alignment | undefined} */
  const alignment = isBase || !aligns ? {} : answer(`alignment/${file.image}/${base.id}`);
  const size = best && sizes[candidates.indexOf(best)];
  /** @param {GroupFile} of */
  const facts = (of) => answer(`facts/${of.image}`);
  const [own, bases] = [facts(file), facts(base.image ? base : file)];
  const about = size === "large" && own?.embedded ? answer(`facts/${file.image}`, { size }) : own;
  const waiting = !alignment || !bases || !about;
  const busy = waiting || candidates.some((one) => !one.complete);
  if (!best || waiting) return { busy, note: own?.failure };

  const shape = best.naturalWidth / best.naturalHeight;
  if (bases.width && bases.height) scene.shape = bases.width / bases.height;
  let matrix = new DOMMatrix(alignment.matrix ?? undefined);
  if (!alignment.matrix && (!isBase || !base.image)) matrix = scene.centred(shape);
  scene.include(matrix);
  const notes = [];
  if (aligns && !isBase && !alignment.matrix) notes.push("Not aligned");
  if (size !== "full" && about.embedded) {
    const why = busy ? "developing…" : "this RAW file cannot be developed";
    notes.push(`The camera's preview: ${scene.zoom > 1 ? why : "zoom in to develop the RAW file"}`);
  }
  return { busy, best, matrix, note: notes.join(" · ") };
}

function draw() {
  if (!shown) return;
  const { mode, file, pair } = shown;
  const contents = { one: [[file]], both: pair.map((one) => [one]), difference: [pair] }[mode];
  const layers = contents.map((files) => files.map((one) => layer(one)));
  if (stage.children.length !== contents.length) fill(stage, panes.slice(0, contents.length));
  stage.className = `${mode}${scene.zoom > 1 ? " zoomed" : ""}`;
  stage.ariaBusy = `${layers.flat().some(({ busy }) => busy)}`;
  contents.forEach((files, number) => drawPane(panes[number], files, layers[number], mode));
}

/** @param {HTMLElement} pane @param {GroupFile[]} files @param {Layer[]} layers @param {Mode} mode */
function drawPane(pane, files, layers, mode) {
  const [holder, caption] = pane.children;
  const isReady = layers.every(({ best }) => best);
  /** @type {(HTMLElement | undefined)[]} */
  let wanted = isReady ? layers.map(({ best }) => best) : [];
  const isBlank = layers.some(({ busy, note }) => busy || note);
  if (!isReady && !isBlank) wanted = [icon(files[files.length - 1])];
  if (wanted.length !== holder.children.length || wanted.some((one, n) => holder.children[n] !== one)) {
    fill(holder, wanted);
  }
  holder.classList.toggle("subtracted", isReady && mode === "difference");
  const box = pane.getBoundingClientRect();
  if (isReady) for (const { best, matrix } of layers) if (best && matrix) scene.place(box, best, matrix);
  pane.querySelector(".outline")?.remove();
  const { best } = layers[0];
  if (isReady && best && files[0].outlines.length) {
    const onScreen = new DOMMatrix(best.style.transform).scale(best.naturalWidth, best.naturalHeight);
    pane.append(outlines(files[0], onScreen));
  }
  const names = files.map(({ name }) => name).join(" and ");
  const title = { one: "", both: names, difference: `${names}: black is the same, and bright differs` }[mode];
  const notes = new Set([title, ...layers.map(({ note }) => note)]);
  caption.classList.toggle("current", mode === "both" && files[0] === shown?.file);
  caption.textContent = [...notes].filter(Boolean).join(" · ");
}

/** @param {number} dx @param {number} dy */
export function pan(dx, dy) {
  scene.pan(panes[0].getBoundingClientRect(), dx, dy);
  draw();
}

/**
 * About the pointer if there is one, else about the middle.
 * @param {number} factor
 * @param {{ clientX: number, clientY: number }} [pointer]
 */
export function zoomBy(factor, pointer) {
  const boxes = [...stage.children].map((pane) => pane.getBoundingClientRect());
  const box = boxes.findLast(({ x, y }) => pointer && pointer.clientX >= x && pointer.clientY >= y) ?? boxes[0];
  const dx = pointer ? pointer.clientX - box.left - box.width / 2 : 0;
  const dy = pointer ? pointer.clientY - box.top - box.height / 2 : 0;
  scene.zoomBy(box, factor, dx, dy);
  draw();
}

followGestures(stage, { pan, zoom: zoomBy, swipe: (step) => scene.zoom === 1 && onSwipe(step) });
stage.ondblclick = (event) => zoomBy(scene.zoom > 1 ? 0 : 4, event);
new ResizeObserver(draw).observe(stage);
