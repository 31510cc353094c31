// A strip of frames for each video, on one line of time, and the moment that the large view shows.

import { el, fill } from "./dom.js";

const slider = el("input", { type: "range", step: "0.1", ariaLabel: "Moment, in seconds" });
const rows = el("div.rows");
export const strips = el("div.strips", { hidden: true }, rows, slider);

/** @param {GroupFile} file */
const startOf = (file) => file.start ?? 0;
/** @param {GroupFile} file */
const endOf = (file) => startOf(file) + (file.seconds ?? 0);
/** @type {number | undefined} */
let moment; // on the line of time, once a video is shown

export function forgetMoment() {
  moment = undefined;
}

/**
 * What to add to its picture's address. Null if the video does not have this moment.
 * @param {GroupFile} file
 */
export function frameOf(file) {
  if (file.seconds == null || moment === undefined) return "";
  if (moment < startOf(file) - 0.05 || moment > endOf(file) + 0.05) return null;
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
  const now = (moment ??= Math.round((startOf(shortest) + shortest.seconds / 2) * 10) / 10);
  /** @param {number} time @param {GroupFile} video */
  const go = (time, video) => {
    moment = Math.round(time * 10) / 10;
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
      go(detail ? startOf(video) + (video.seconds * offsetX) / strip.clientWidth : now, video);
    /** @type {HTMLButtonElement} */
    const strip = el(
      "button.strip",
      { name: `strip-${video.id}`, ariaLabel: `Frames of ${video.name}`, title: video.name, onclick },
      el("img", { alt: "", loading: "lazy", src: `strip/${video.image}` }),
    );
    strip.ariaCurrent = `${video === file}`;
    strip.style.marginLeft = percent(startOf(video) - from);
    strip.style.width = percent(video.seconds);
    return strip;
  };
  const playhead = el("span.playhead");
  playhead.style.left = percent(now - from);
  fill(rows, el("div", {}, videos.map(row), playhead));
}
