// One file's verdict, details and buttons, for its card and for the large view.

import { choose, preferFolder } from "./choices.js";
import { TROUBLES, el, isRelated } from "./dom.js";
import { facts } from "./pictures.js";

const FATES = {
  keeper: "Keeper",
  keep: "Keep",
  remove: "Remove",
  stays: "A clean leaves it.",
  suggested: "Suggested keeper",
  undecided: "Stays until you choose",
};

// What a person would say of a version that lacks each of these.
const LOOKS = new Map([
  ["resolution", "smaller"],
  ["quality", "lower quality"],
  ["colour", "black and white"],
  ["framing", "cropped, turned or framed"],
  ["orientation", "not upright"],
]);

/** @param {GroupFile} file */
export function verdict(file) {
  const reason = file.reason && el("span", {}, ` ${file.reason}`);
  if (file.trouble) return el("p.verdict.trouble", {}, el("b", {}, TROUBLES[file.trouble]));
  return el(`p.verdict.${file.fate}`, {}, el("b", {}, FATES[file.fate]), reason);
}

/** @param {GroupFile} file */
export function icon(file) {
  const failure = facts.get(file.image)?.failure;
  const extension = /\.(\w{1,5})$/.exec(file.name)?.[1] ?? "";
  return el("span.icon", {}, el("span.page", {}, extension), failure && el("small", {}, failure));
}

/**
 * Splits the text, and marks the runs of parts that some other file lacks.
 * @param {Group} group
 * @param {GroupFile} file
 * @param {"name" | "short_folder"} key
 * @param {RegExp} separator
 */
function parts(group, file, key, separator) {
  const others = group.files.map((other) => new Set(other[key].split(separator)));
  /** @type {{ shared: boolean, text: Child[] }[]} */
  const runs = [];
  for (const part of file[key].split(separator).filter(Boolean)) {
    const shared = others.every((set) => set.has(part));
    const piece = [part.startsWith("/") && el("wbr"), part]; // a path wraps between its folders
    const last = runs.at(-1);
    if (last?.shared === shared) last.text.push(piece);
    else runs.push({ shared, text: [piece] });
  }
  return runs.map(({ shared, text }) => (shared ? text : el("mark", {}, text)));
}

/** How it looks beside the suggested keeper. @param {GroupFile} file */
function looks(file) {
  const lacks = file.lacks.filter((lack) => lack !== "quality" || !file.looks.length);
  const words = [...file.looks, ...lacks.flatMap((lack) => LOOKS.get(lack) ?? [])];
  return words.length && el("p.looks", {}, el("b", {}, words.join(", ")));
}

/** @param {Group} group @param {GroupFile} file */
export function details(group, file) {
  /** @param {(one: GroupFile) => Child} read @param {Child} [text] */
  const marked = (read, text = read(file)) => {
    const differs = group.files.some((other) => read(other) && read(other) !== read(file));
    return text && (differs ? el("mark", {}, text) : text);
  };
  /** @param {GroupFile} one */
  const pixels = (one) => {
    const { width, height } = one.width ? one : (facts.get(one.image) ?? {});
    return width && `${width} × ${height}`;
  };
  /** @param {GroupFile} one */
  const taken = (one) => facts.get(one.image)?.taken;
  /** @param {string} label @param {Child} value */
  const row = (label, value) => value && el("p", {}, el("span.dim", {}, `${label} `), value);
  const size = el("span", { title: `${file.bytes.toLocaleString("en")} bytes` }, file.size);
  const companions = file.companions.join(", ");
  /** @param {GroupFile} one */
  const types = (one) => `:${one.companions.map((name) => name.split(".").at(-1))}`;
  return [
    el("p.name", {}, parts(group, file, "name", /([\p{P}\p{Z}])/u)),
    looks(file),
    el("p.folder", { title: file.folder }, parts(group, file, "short_folder", /(?=\/)/)),
    el("p", {}, marked((one) => `${one.bytes}`, size), pixels(file) && " · ", marked(pixels)),
    row("Taken", marked(taken)),
    row("Modified", marked((one) => one.modified)),
    row("With", marked(types, companions)),
    row("Protected by", file.protector),
    facts.get(file.image)?.embedded && el("p.dim.embedded", {}, "The thumbnail is the camera's preview"),
    row("Lacks", file.lacks.filter((lack) => !LOOKS.has(lack)).join(", ")),
    file.holds.length && el("p.warning.holds", {}, `Has what the suggested keeper lacks: ${file.holds.join(", ")}`),
    file.damaged && el("p.warning.damaged", {}, `Damaged: ${file.damaged}`),
    file.notes.length && el("p.dim", {}, file.notes.join(" · ")),
  ];
}

/** @param {Group} group @param {GroupFile} file */
export function buttons(group, file) {
  if (file.trouble) return null;
  /** @param {Choice | "folder"} name */
  const press = (name) => (name === "folder" ? preferFolder(group, file) : choose(name, group, file));
  /** @param {Choice | "folder"} name @param {string} label @param {string} key */
  const button = (name, label, key) =>
    el("button", { name: `${name}-${file.id}`, title: `Key: ${key}`, onclick: () => press(name) }, label);
  const isBurst = group.kind === "burst";
  const adds = isBurst && (group.has_picks || group.whole);
  return el(
    "div.actions",
    {},
    button(isBurst ? "frame" : "keeper", adds ? "Keep" : "Keep only this", "K"),
    !(adds && file.dropped) && button("toggle", file.dropped ? "Keep too" : "Remove", "X"),
    !isRelated(group) && button("folder", "Prefer folder…", "F"),
  );
}
