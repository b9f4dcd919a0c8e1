// Calls the admin API. A failure is thrown as an ApiError whose message is fit to show.

import { query } from "./address.js";
import { parseExactly } from "./json.js";
import { token } from "./token.js";

const TIMEOUT_MS = 10_000;
const DOWNLOAD_TIMEOUT_MS = 300_000;

/** Tells of "rejected" when the token is refused, and of "changed" after every write. */
export const api = new EventTarget();

export class ApiError extends Error {
  /** Whether this is a write that may have taken effect all the same. */
  mayHaveApplied = false;

  /** The status is 0 if there was no answer. */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** A template tag that percent-encodes what is put into a path. */
export const path = (texts, ...values) => String.raw(texts, ...values.map(segmentOf));

function segmentOf(text) {
  // A browser resolves these two, also when they are encoded, and would call another resource.
  if (/^\.{0,2}$/.test(text)) throw new Error(`A browser cannot ask for "${text}".`);
  return encodeURIComponent(text);
}

export const read = (resource, parameters = {}) => call("GET", resource + query(parameters));

/** Like `read`, but gives null for what does not exist. */
export const readIfPresent = (resource, parameters) =>
  read(resource, parameters).catch((error) => {
    if (error.status !== 404) throw error;
    return null;
  });

/** @returns {Promise<Blob>} */
export const readCsv = (resource, parameters) =>
  call("GET", resource + query(parameters), { csv: true });

export const post = (resource, parameters = {}, body) =>
  write("POST", resource + query(parameters), body);

export const remove = (resource, parameters = {}) => write("DELETE", resource + query(parameters));

async function write(method, target, body) {
  try {
    return await call(method, target, { body });
  } catch (error) {
    // Only a 4xx or 503 says that nothing changed. Redis may apply a command that has timed out.
    error.mayHaveApplied = error.status === 0 || (error.status >= 500 && error.status !== 503);
    if (error.status === 0)
      error.message += " Check whether the change holds before you try again.";
    throw error;
  } finally {
    api.dispatchEvent(new Event("changed"));
  }
}

async function call(method, target, options = {}) {
  const sent = token();
  try {
    return await exchange(method, target, sent, options);
  } catch (error) {
    if (error.status === 401 && sent === token()) api.dispatchEvent(new Event("rejected"));
    throw error instanceof ApiError ? error : new ApiError(0, "The gateway does not answer.");
  }
}

async function exchange(method, target, bearer, { body, csv }) {
  if (/[^ -~]/.test(bearer)) throw new ApiError(401, "A token is plain ASCII.");
  const response = await fetch(`../actuator/sluice/${target}`, {
    method,
    headers: {
      Authorization: `Bearer ${bearer}`,
      ...(csv && { Accept: "text/csv" }),
      ...(body && { "Content-Type": "application/json" }),
    },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(csv ? DOWNLOAD_TIMEOUT_MS : TIMEOUT_MS),
  });
  if (!response.ok) {
    const problem = await response.json().catch(() => null);
    throw new ApiError(
      response.status,
      problem?.detail ?? `The gateway answered ${response.status}.`,
    );
  }
  if (response.status === 204) return null;
  if (csv) return response.blob();
  return target.startsWith("consumers") ? parseExactly(await response.text()) : response.json();
}
