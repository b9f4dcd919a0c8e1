// Turns the gateway's running totals into the steps of the last minute.

export const WINDOW_MS = 60_000;
const LONGEST_STEP_MS = 5_000;
const FIELDS = ["admitted", "refused", "local", "store", "fallback"];

const counts = (valueOf) => Object.fromEntries(FIELDS.map((field) => [field, valueOf(field)]));

export const sum = (all) => counts((field) => all.reduce((total, one) => total + one[field], 0));

/** The counts a second over these steps. */
export function rates(steps) {
  const seconds = steps.reduce((total, { from, to }) => total + to - from, 0) / 1000;
  const total = sum(steps);
  return counts((field) => (seconds ? total[field] / seconds : 0));
}

export class History {
  #last;
  #steps = [];

  /** A pause in the readings, or a restart of the gateway, leaves a gap. */
  add(routes, now) {
    const last = this.#last;
    this.#last = { at: now, totals: new Map(routes.map((totals) => [totals.route, totals])) };
    this.#steps = this.#steps.filter(({ to }) => to > now - WINDOW_MS);
    if (!last || now - last.at > LONGEST_STEP_MS) return;

    const growth = routes.map((totals) => ({
      route: totals.route,
      ...counts((field) => totals[field] - (last.totals.get(totals.route)?.[field] ?? 0)),
    }));
    if (growth.every(({ admitted, refused }) => admitted >= 0 && refused >= 0)) {
      const byRoute = new Map(growth.map((one) => [one.route, one]));
      this.#steps.push({ from: last.at, to: now, byRoute, all: sum(growth) });
    }
  }

  /** The steps of one route, or of all together: `from`, `to` and the counts in between. */
  steps(route) {
    return this.#steps.map(({ from, to, byRoute, all }) => ({
      from,
      to,
      ...(route === undefined ? all : (byRoute.get(route) ?? sum([]))),
    }));
  }
}
