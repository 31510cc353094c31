// The plan, its confirmation, and the undo.

import { changed, get, post } from "./api.js";
import { closer, counted, dialog, el, listed } from "./dom.js";

/** Whether a clean first takes what only a removed file has to its keeper. */
export const carrying = () => sessionStorage.getItem("carry") === "true";

export const setCarrying = (on) => sessionStorage.setItem("carry", Boolean(on));

function carryOption() {
  const onchange = ({ target }) => {
    setCarrying(target.checked);
    showPlan();
  };
  const box = el("input", { type: "checkbox", checked: carrying(), onchange });
  return el("label.option", {}, box, "Carry dates, places and tags over to the keepers, in sidecars");
}

const left = (answer) =>
  listed(`${counted(answer.left, "file")} left in place`, answer.left, answer.reasons);

/** Holds the dialog while the server works. Returns nothing after showing an error. */
async function working(title, request) {
  const bar = el("progress");
  dialog(title, bar);
  const timer = setInterval(async () => {
    const { done, total } = await get("progress");
    if (done < total) bar.value = done / total;
  }, 400);
  try {
    return await request;
  } catch (error) {
    dialog("That did not work", el("p", {}, error.message), closer("Close"));
  } finally {
    clearInterval(timer);
  }
}

async function carryOut(title, path, body, note) {
  const answer = await working(title, post(path, body));
  await changed({ refresh: true }).finally(() => {
    if (!answer) return;
    dialog("Done", [el("p", {}, answer.summary), el("p.dim", {}, note), left(answer)], closer("Close"));
  });
}

export async function showPlan() {
  const carry = carrying();
  const plan = await working("Making the plan…", get("plan", { carry }));
  if (!plan) return;
  const steps = plan.steps.map(({ path, keeper, version }) => [
    path,
    el("small.dim", {}, `${version ? "another version" : "a copy"} of ${keeper}`),
  ]);
  const moving = listed(`${counted(plan.files, "file")} to move`, plan.files, steps);
  if (moving) moving.open = true;
  const note = "“axdup purge” frees the space. Until then, everything can be undone.";
  const onclick = () => carryOut("Cleaning…", "apply", { key: plan.key, carry }, note);
  const scope = "This covers every group, whatever the filter: all exact copies, reviewed or not";
  const versions = plan.versions ? `, and ${counted(plan.versions, "version")} that you removed` : "";
  dialog(
    "The plan",
    [
      el("p", {}, plan.summary),
      plan.files && el("ul.paths", {}, plan.roots.map((line) => el("li", {}, line))),
      plan.warnings.map((warning) => el("p.warning", {}, warning)),
      plan.files && el("p.dim", {}, `${scope}${versions}.`),
      carryOption(),
      moving,
      left(plan),
    ],
    plan.files
      ? [closer("Cancel"), el("button.primary", { onclick }, "Move to quarantine")]
      : closer("Close"),
  );
}

export function showUndo({ name, time, files }) {
  const when = new Date(`${time}Z`).toLocaleString();
  const onclick = () => carryOut("Undoing…", "undo", { name });
  dialog("Undo the last clean", el("p", {}, `Bring back ${files} of ${name}, from ${when}?`), [
    closer("Cancel"),
    el("button.primary", { onclick }, "Bring back"),
  ]);
}
