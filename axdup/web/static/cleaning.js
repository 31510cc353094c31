// The plan, and its confirmation.

import { get } from "./api.js";
import { closer, counted, dialog, el, listed } from "./dom.js";
import { advance, isShown, leftInPlace, meter, showError, showRunning, startWork } from "./work.js";

export { showUndo } from "./history.js";

/** Whether a clean first takes what only a removed file has to its keeper. */
export const carrying = () => sessionStorage.getItem("carry") === "true";

export const setCarrying = (on) => sessionStorage.setItem("carry", Boolean(on));

function carryOption(checked) {
  const onchange = async ({ target }) => {
    setCarrying(target.checked);
    await showPlan();
    document.querySelector("#dialog [name=carry]")?.focus();
  };
  const box = el("input", { type: "checkbox", name: "carry", checked, onchange });
  return el("label.option", {}, box, "Carry dates, places and tags over to the keepers, in sidecars");
}

let planning = Promise.resolve(); // one at a time, since a cancelled plan still keeps the server busy

/** Returns nothing after an error, or if the dialog was closed meanwhile. */
async function planned(carry) {
  const bar = meter("Making the plan");
  dialog("Making the plan…", bar, closer("Cancel"));
  const poll = () => get("plan/progress").then((progress) => advance(bar, progress), () => {});
  const timer = setInterval(poll, 400);
  planning = planning
    .then(() => isShown(bar) && get("plan", { carry }))
    .catch((error) => {
      if (isShown(bar)) showError(error);
    });
  const plan = await planning;
  clearInterval(timer);
  return isShown(bar) && plan;
}

export async function showPlan() {
  if (showRunning()) return;
  const carry = carrying();
  const plan = await planned(carry);
  if (!plan) return;
  const steps = plan.steps.map(({ path, keeper, version }) => [
    path,
    el("small.dim", {}, `${version ? "another version" : "a copy"} of ${keeper}`),
  ]);
  const carries = plan.carries.map(({ to, path }) => [to, el("small.dim", {}, `from ${path}`)]);
  const moving = listed(`${counted(plan.files, "file")} to move`, plan.files, steps);
  if (moving) moving.open = true;
  const onclick = () => startWork("apply", "Cleaning", { key: plan.key, carry });
  const scope = "This covers every group, whatever the filter: all exact copies, reviewed or not";
  const versions = plan.versions ? `, and ${counted(plan.versions, "version")} that you removed` : "";
  dialog(
    "The plan",
    [
      el("p", {}, plan.summary),
      plan.files && el("ul.paths", {}, plan.roots.map((line) => el("li", {}, line))),
      plan.warnings.map((warning) => el("p.warning", {}, warning)),
      plan.files && el("p.dim", {}, `${scope}${versions}. ${plan.purging}`),
      carryOption(carry),
      moving,
      listed(`${counted(plan.carried, "file")} to write beside the keepers`, plan.carried, carries),
      leftInPlace(plan),
    ],
    plan.files
      ? [closer("Cancel"), el("button.primary", { onclick }, "Move to quarantine")]
      : closer("Close"),
  );
}
