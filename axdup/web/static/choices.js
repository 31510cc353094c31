// What a person can decide about a file or its group.

import { get } from "./api.js";
import { preferOneOf } from "./folders.js";
import { ignoreSecondClick, isRelated } from "./dom.js";
import { announce, save } from "./saving.js";

/** @type {Record<string, Choice | undefined>} */
const BY_KEY = { k: "keeper", x: "toggle", n: "distinct", r: "reset" };

/** @param {Choice} choice @param {Group} group @param {GroupFile} file */
export function choose(choice, group, file) {
  ignoreSecondClick();
  const seen = group.files.map(({ id }) => id);
  save(`${choice}/${group.key}/${file.id}`, { seen }, ({ step }) => {
    if (step && (choice === "distinct" || step.groups > 1)) announce(step);
  });
}

/** @param {Group} group @param {GroupFile} file */
export async function preferFolder(group, file) {
  const { folders } = await get(`folders/${group.key}/${file.id}`);
  await preferOneOf(folders);
}

/**
 * Whether the key stood for a choice.
 * @param {string} key
 * @param {Group} group
 * @param {GroupFile} file
 */
export function chooseByKey(key, group, file) {
  const choice = key === "k" && group.kind === "burst" ? "frame" : BY_KEY[key];
  if (choice) choose(choice, group, file);
  else if (key === "f" && !isRelated(group)) preferFolder(group, file);
  return Boolean(choice) || key === "f";
}
