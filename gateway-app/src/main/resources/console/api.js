// Calls the admin API. A failure is thrown as an ApiError whose message is fit to show.

import { token } from "./token.js";

const TIMEOUT_MS = 10_000;

/** Tells of "rejected" when the token is refused, and of "changed" after every write. */
export const api = new EventTarget();

class ApiError extends Error {
  /** The status is 0 if there was no answer. */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const read = (path) => call("GET", path);

export const write = (method, path, body) =>
  call(method, path, body).finally(() => api.dispatchEvent(new Event("changed")));

/** The path of a key: by the id of its row, or else by the parts that were typed. */
export function pathOf(kind, { name, id, parts }, plan) {
  const query = new URLSearchParams(id ? { id } : parts.map((part) => ["key", part]));
  if (plan) query.set("plan", plan);
  return `${kind}/${encodeURIComponent(name)}?${query}`;
}

async function call(method, path, body) {
  const sent = token();
  try {
    return await exchange(method, path, body, sent);
  } catch (error) {
    if (error.status === 401 && sent === token()) api.dispatchEvent(new Event("rejected"));
    throw error instanceof ApiError ? error : new ApiError(0, "The gateway does not answer.");
  }
}

async function exchange(method, path, body, bearer) {
  if (/[^ -~]/.test(bearer)) throw new ApiError(401, "A token is plain ASCII.");
  const response = await fetch(`../actuator/sluice/${path}`, {
    method,
    headers: {
      Authorization: `Bearer ${bearer}`,
      ...(body && { "Content-Type": "application/json" }),
    },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok) {
    const problem = await response.json().catch(() => null);
    throw new ApiError(
      response.status,
      problem?.detail ?? `The gateway answered ${response.status}.`,
    );
  }
  return response.status === 204 ? null : response.json();
}
