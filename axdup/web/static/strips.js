// A strip of frames for each video, on one line of time, and the moment that the large view shows.

import { byId, el, fill } from "./dom.js";

const slider = el("input", { type: "range", step: "0.1", ariaLabel: "Moment, in seconds" });
const rows = el("div.rows");
export const strips = el("div.strips", { hidden: true }, rows, slider);
slider.onclick = () => byId("stage").focus(); // so that the arrows flip again

/** @param {GroupFile} file */
const startOf = (file) => file.start ?? 0;
/** @param {GroupFile} file */
const endOf = (file) => startOf(file) + (file.seconds ?? 0);
/** @param {GroupFile} file @param {number} time */
const plays = (file, time) => time >= startOf(file) - 0.05 && time <= endOf(file) + 0.05;
/** @type {number | undefined} */
let moment; // on the line of time, once a video is shown
let isChosen = false; // until then, the moment gives way to a video that lacks it

export function forgetMoment() {
  [moment, isChosen] = [undefined, false];
}

/** Such as 0:07, or 1:02:03. @param {number} seconds */
function lengthOf(seconds) {
  const clock = new Date(Math.max(1, Math.round(seconds)) * 1000).toISOString().slice(11, 19);
  return clock.replace(/^0(0:0?)?/, "");
}

/**
 * What to add to its picture's address. Null if the video does not have this moment.
 * @param {GroupFile} file
 */
export function frameOf(file) {
  if (file.seconds == null || moment === undefined) return "";
  if (!plays(file, moment)) return null;
  const tenths = Math.min(Math.round((moment - startOf(file)) * 10), Math.ceil(file.seconds * 10) - 1);
  return `/${Math.max(0, tenths)}`;
}

/** @param {GroupFile[]} files @param {GroupFile} file @param {(file: GroupFile) => unknown} show */
export function drawStrips(files, file, show) {
  const videos = /** @type {Video[]} */ (files.filter((one) => one.image && one.seconds != null));
  strips.hidden = !videos.length;
  if (strips.hidden) return;
  const from = Math.floor(Math.min(...videos.map(startOf)) * 10) / 10;
  const to = Math.max(...videos.map(endOf));
  const shortest = videos.reduce((one, other) => (other.seconds < one.seconds ? other : one));
  moment ??= file.start ?? Math.round((startOf(shortest) + shortest.seconds / 2) * 10) / 10;
  if (!isChosen && !plays(file, moment)) moment = startOf(file);
  const now = moment;
  /** @param {number} time @param {GroupFile} video */
  const go = (time, video) => {
    [moment, isChosen] = [Math.round(time * 10) / 10, true];
    show(video);
  };
  Object.assign(slider, { min: from, max: to, value: now });
  slider.onchange = () => go(slider.valueAsNumber, file);
  /** @param {number} seconds */
  const percent = (seconds) => `${(100 * seconds) / (to - from)}%`;
  /** @param {Video} video */
  const row = (video) => {
    /** @param {MouseEvent} event */
    const onclick = ({ detail, offsetX }) =>
      detail ? go(startOf(video) + (video.seconds * offsetX) / strip.clientWidth, video) : show(video);
    /** @type {HTMLButtonElement} */
    const strip = el(
      "button.strip",
      { name: `strip-${video.id}`, ariaLabel: `Frames of ${video.name}`, onclick },
      el("img", { alt: "", loading: "lazy", src: `strip/${video.image}` }),
    );
    strip.ariaCurrent = `${video === file}`;
    strip.style.marginLeft = percent(startOf(video) - from);
    strip.style.width = percent(video.seconds);
    const name = el("p.strip-name", {}, el("b", {}, lengthOf(video.seconds)), el("bdi", {}, video.name));
    return [name, strip];
  };
  const playhead = el("span.playhead");
  playhead.style.left = percent(now - from);
  fill(rows, el("div", {}, videos.map(row), playhead));
}
