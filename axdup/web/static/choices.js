// What a person can decide about a file or its group.

import { changed, get, post } from "./api.js";
import { byId, closer, counted, dialog, el, toast } from "./dom.js";

let pending = Promise.resolve();

/** One at a time, so that quick keys take effect in the order in which they were pressed. */
function save(path, body, then) {
  pending = pending
    .then(() => post(path, body))
    .then((answer) => changed().then(() => then?.(answer)))
    .catch((error) => toast(error.message));
}

export function choose(choice, group, file) {
  save(`${choice}/${group.key}/${file.id}`, { seen: group.files.map(({ id }) => id) });
}

export const takeBack = () => save("take-back", {}, () => toast("The last choice was taken back."));

export async function preferFolder(group, file) {
  const where = `${group.key}/${file.id}`;
  const { folders } = await get(`folders/${where}`);
  const versions = el("input", { type: "checkbox" });
  const about = el("span");
  const extra = el("label.option", {}, versions, about);
  let level;
  const pick = (number) => {
    level = number;
    extra.hidden = !folders[level].versions;
    about.textContent =
      `Also remove the versions outside it in ${counted(folders[level].versions, "group")} ` +
      "of similar photos, without looking at each. Better ones stay, and so do those that hold more";
  };
  const options = folders.map(({ name, exact }, number) =>
    el(
      "label.option",
      {},
      el("input", { type: "radio", name: "folder", checked: !number, onchange: () => pick(number) }),
      el("span", {}, name, el("small.dim", {}, `${counted(exact, "group")} of exact copies`)),
    ),
  );
  pick(0);
  const onclick = () => {
    byId("dialog").close();
    save(`prefer/${where}`, { level, versions: versions.checked }, ({ groups }) => {
      const button = el("button", { onclick: takeBack }, "Take back");
      toast(`Chose the keeper in ${counted(groups, "group")}.`, button);
    });
  };
  const note = "The copy in this folder stays. Groups where you keep several are left as they are.";
  dialog(
    "Prefer a folder",
    [el("p.dim", {}, note), options, extra],
    [closer("Cancel"), el("button.primary", { onclick }, "Prefer it")],
  );
}

/** Whether the key stood for a choice. */
export function chooseByKey(key, group, file) {
  const choice = { k: "keeper", x: "toggle", n: "distinct", r: "reset" }[key];
  if (choice) choose(choice, group, file);
  else if (key === "f") preferFolder(group, file);
  return Boolean(choice) || key === "f";
}
