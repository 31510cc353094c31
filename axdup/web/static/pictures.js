// Has thumbnails made for what is on screen, a few at a time, so that choices never wait in line.

import { get } from "./api.js";

const AT_ONCE = 3;

/**
 * For each picture that was asked for: its width, height and date, or why it cannot be shown.
 * @type {Map<string | null, Facts>}
 */
export const facts = new Map();

/** @typedef {{ picture: string, then: () => unknown }} Job */

/** @type {WeakMap<Element, Job>} */
const jobs = new WeakMap();
/** @type {Set<Element>} */
const wanted = new Set();
/** @type {Map<string, Promise<void>>} */
const asked = new Map();

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) wanted.add(target);
      else wanted.delete(target);
    }
    pump();
  },
  { rootMargin: "400px" },
);

/** @param {Element} element @param {string} picture @param {() => unknown} then */
export function whenKnown(element, picture, then) {
  jobs.set(element, { picture, then });
  observer.observe(element);
}

/** @param {Element} parent @param {string} [selector] */
export function forget(parent, selector = ".thumb") {
  for (const element of parent.querySelectorAll(selector)) {
    observer.unobserve(element);
    wanted.delete(element);
  }
}

function pump() {
  for (const element of wanted) {
    const { picture, then } = /** @type {Job} */ (jobs.get(element));
    if (!facts.has(picture) && !asked.has(picture)) {
      if (asked.size >= AT_ONCE) continue;
      asked.set(picture, ask(picture));
    }
    wanted.delete(element);
    observer.unobserve(element);
    Promise.resolve(asked.get(picture)).then(then);
  }
}

/** @param {string} picture */
async function ask(picture) {
  facts.set(picture, await get(`facts/${picture}`).catch((error) => ({ failure: error.message })));
  asked.delete(picture);
  pump();
}
