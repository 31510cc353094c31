// The filters and the order live in the address, so that Reload and Back keep them.

const NAMES = ["kind", "status", "path", "folder", "pile", "pair", "step", "order"];
const listeners = [];

export function filters() {
  const query = new URLSearchParams(location.search);
  return Object.fromEntries(NAMES.map((name) => [name, query.get(name) ?? ""]));
}

export const whenFiltered = (listener) => listeners.push(listener);

const tell = () => Promise.all(listeners.map((listener) => listener()));

/** An empty value clears its filter. With `only`, so are all that are not named. */
export function setFilters(changes, { only } = {}) {
  const wanted = Object.entries({ ...(only ? {} : filters()), ...changes });
  history.pushState(null, "", `?${new URLSearchParams(wanted.filter(([, value]) => value))}`);
  return tell();
}

addEventListener("popstate", tell);
