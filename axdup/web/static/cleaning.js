// The plan, and its confirmation.

import { get } from "./api.js";
import { carryOption } from "./carrying.js";
import { byId, closer, counted, dialog, el, listed } from "./dom.js";
import { advance, isShown, leftInPlace, meter, showError, showRunning, startWork } from "./work.js";

/** @type {Promise<Plan | false | void>} */
let planning = Promise.resolve(); // one at a time, since a cancelled plan still keeps the server busy

/** Returns nothing after an error, or if the dialog was closed meanwhile. */
async function planned() {
  const bar = meter("Making the plan");
  dialog("Making the plan…", bar, closer("Cancel"));
  const poll = () => get("plan/progress").then((progress) => advance(bar, progress), () => {});
  const timer = setInterval(poll, 400);
  planning = planning
    .then(async () => isShown(bar) && (await get("plan")))
    .catch((error) => {
      if (isShown(bar)) showError(error);
    });
  const plan = await planning;
  clearInterval(timer);
  return isShown(bar) && plan;
}

async function planAgain() {
  if (!byId("dialog").open) return;
  await showPlan();
  document.querySelector("#dialog [name=carry]")?.focus();
}

export async function showPlan() {
  if (showRunning()) return;
  const plan = await planned();
  if (!plan) return;
  const steps = plan.steps.map(({ path, keeper, what }) => [
    path,
    el("small.dim", {}, `${what} ${keeper}`),
  ]);
  const carries = plan.carries.map(({ to, path }) => [to, el("small.dim", {}, `from ${path}`)]);
  const moving = listed(`${counted(plan.files, "file")} to move`, plan.files, steps);
  const onclick = () => startWork("apply", "Cleaning", { key: plan.key });
  const scope = "This covers every group, whatever the filter: all exact duplicates, reviewed or not";
  const versions = plan.versions ? `, and ${counted(plan.versions, "other file")} that you removed` : "";
  dialog(
    "The plan",
    [
      el("p.total", {}, plan.summary),
      plan.warnings.map((warning) => el("p.warning", {}, warning)),
      plan.roots.length > 1 && el("ul.paths", {}, plan.roots.map((line) => el("li", {}, line))),
      plan.files && el("p.dim", {}, `${scope}${versions}. ${plan.purging}`),
      carryOption(plan.carry, planAgain),
      moving,
      listed(`${counted(plan.carried, "file")} to write beside the keepers`, plan.carried, carries),
      leftInPlace(plan),
    ],
    plan.files
      ? [closer("Cancel"), el("button.primary", { onclick }, "Move to quarantine")]
      : closer("Close"),
  );
}
