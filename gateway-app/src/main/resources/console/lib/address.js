// The console's addresses: "#/VIEW?PARAMETERS". Users' text goes only into parameters.

/** A query string. A list repeats its parameter, and an empty value is left out. */
export function query(parameters) {
  const pairs = Object.entries(parameters)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value != null && value !== "");
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export const addressOf = (view, parameters = {}) => `#/${view}${query(parameters)}`;

export function currentAddress() {
  const [, view = "", search = ""] = location.hash.match(/^#\/([^?]*)(.*)/) ?? [];
  return { view, parameters: Object.fromEntries(new URLSearchParams(search)) };
}

export const go = (view, parameters) => location.assign(addressOf(view, parameters));
