// The filters, the order and the place live in the address, so that Reload and Back keep them.

const NAMES = ["kind", "status", "path", "folder", "under", "pile", "pair", "step", "order"];
/** @type {(() => unknown)[]} */
const listeners = [];
let told = JSON.stringify(filters());

export function filters() {
  const query = new URLSearchParams(location.search);
  return Object.fromEntries(NAMES.map((name) => [name, query.get(name) ?? ""]));
}

/** @param {() => unknown} listener */
export const whenFiltered = (listener) => listeners.push(listener);

function tell() {
  told = JSON.stringify(filters());
  return Promise.all(listeners.map((listener) => listener()));
}

/** @param {Filters} values */
function addressOf(values) {
  const query = `${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;
  return location.pathname + (query && `?${query}`);
}

/**
 * An empty value clears its filter. With `only`, so are all that are not named.
 * `labels` has the words for a filter's chip. A run of `typed` changes is one step for Back.
 * @param {Filters} changes
 * @param {{ only?: boolean, labels?: Filters, typed?: boolean }} [options]
 */
export function setFilters(changes, { only, labels, typed } = {}) {
  const wanted = { ...(only ? {} : filters()), ...changes };
  const kept = Object.entries(history.state?.labels ?? {}).filter(([name]) => !(name in changes));
  const state = { typed, labels: { ...Object.fromEntries(kept), ...labels } };
  const same = addressOf(wanted) === addressOf(filters());
  if (same || (typed && history.state?.typed)) history.replaceState(state, "", addressOf(wanted));
  else history.pushState(state, "", addressOf(wanted));
  return tell();
}

/** @param {string} name @returns {string | undefined} */
export const labelOf = (name) => history.state?.labels?.[name];

/** The key of the group that the person has got to. */
export const place = () => new URLSearchParams(location.search).get("at") ?? "";

/** @param {string} at */
export function setPlace(at) {
  if (at !== place()) history.replaceState(history.state, "", addressOf({ ...filters(), at }));
}

/**
 * While the dialog is open it has a step of its own in the history, so that Back closes it.
 * @param {HTMLDialogElement} box
 */
export function closeOnBack(box) {
  let leaving = false;
  const follow = () => {
    if (leaving || box.open === Boolean(history.state?.covered)) return;
    leaving = !box.open;
    if (leaving) history.back();
    else history.pushState({ ...history.state, covered: true }, "");
  };
  new MutationObserver(follow).observe(box, { attributeFilter: ["open"] });
  addEventListener("popstate", () => {
    if (!leaving) box.close();
    leaving = false;
    follow();
  });
  follow();
}

history.scrollRestoration = "manual";
addEventListener("popstate", () => told === JSON.stringify(filters()) || tell());
