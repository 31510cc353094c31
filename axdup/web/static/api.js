// Requests to the server. Addresses are relative, and so carry the token.

const LOST = "The review has stopped. Run “axdup review” again, and open its new address.";

/** @param {string} path @param {RequestInit} [options] */
async function ask(path, options) {
  const response = await fetch(path, options).catch(() => null);
  if (!response || response.status === 403) throw new Error(LOST);
  if (response.ok) return response.json();
  // What the web server itself refuses, such as a request that is too long, is not told in JSON.
  const answer = await response.json().catch(() => ({ error: `The request failed: ${response.statusText}.` }));
  throw new Error(answer.error);
}

/** @param {object} values */
const queryOf = (values) => new URLSearchParams(Object.entries(values).map(([name, value]) => [name, `${value}`]));

/** @template {keyof Gets} Path @param {Path} path @param {object} [query] @returns {Promise<Gets[Path]>} */
export const get = (path, query = {}) => ask(`${path}?${queryOf(query)}`);

/** @template {keyof Posts} Path @param {Path} path @param {object} [body] @returns {Promise<Posts[Path]>} */
export const post = (path, body = {}) =>
  ask(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** @type {(() => unknown)[]} */
const updates = [];

/** @param {() => unknown} update */
export const whenChanged = (update) => updates.push(update);

/**
 * Shows the server's state anew. `refresh` has it look at the state folder again first.
 * @param {{ refresh?: boolean }} [options]
 */
export async function changed({ refresh } = {}) {
  if (refresh) await post("refresh");
  await Promise.all(updates.map((update) => update()));
}
