// Requests to the server. Addresses are relative, and so carry the token.

const LOST = "The review has stopped. Run “axdup review” again, and open its new address.";

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => null);
  if (!response || response.status === 403) throw new Error(LOST);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export const get = (path, query = {}) => ask(`${path}?${new URLSearchParams(query)}`);

export const post = (path, body = {}) =>
  ask(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

const updates = [];

export const whenChanged = (update) => updates.push(update);

/** Shows the server's state anew. `refresh` has it look at the state folder again first. */
export async function changed({ refresh } = {}) {
  if (refresh) await post("refresh");
  await Promise.all(updates.map((update) => update()));
}
