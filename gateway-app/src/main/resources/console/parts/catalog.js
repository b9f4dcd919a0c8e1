import { read } from "../lib/api.js";

const MAX_AGE_MS = 10_000;
let latest;

/** The gateway's routes, and what they say about the names of its filters. */
class Catalog {
  #filters;
  #afterAuthenticate;

  constructor({ routes, names }) {
    this.routes = routes;
    this.names = names.map(({ name }) => name);
    this.#filters = Map.groupBy(
      routes.flatMap((route) => route.filters),
      (filter) => filter.name,
    );
    this.plans = distinct(
      rateLimitsOf(routes).flatMap(({ rateLimit }) => Object.keys(rateLimit.plans)),
    );
    const authenticated = routes.filter(({ filters }) =>
      filters.some(({ filter }) => filter === "Authenticate"),
    );
    this.#afterAuthenticate = rateLimitsOf(authenticated);
  }

  /** The names under which verified users are counted by a key source, such as "claim:org". */
  limitNamesBy(source) {
    return distinct(
      this.#afterAuthenticate.filter(({ key }) => key === source).map(({ name }) => name),
    );
  }

  isRateLimit(name) {
    return this.#named(name).some(({ rateLimit }) => rateLimit);
  }

  /** What the name's costs count: "tokens", "cost" or "requests". */
  unitOf(name) {
    const units = this.#named(name).map(({ rateLimit }) => rateLimit?.unit);
    return ["tokens", "cost"].find((unit) => units.includes(unit)) ?? "requests";
  }

  /** Such as "user" and "user+path:id". */
  keySourcesOf(name) {
    return distinct(this.#named(name).flatMap(({ key }) => key ?? []));
  }

  #named(name) {
    return this.#filters.get(name) ?? [];
  }
}

const rateLimitsOf = (routes) =>
  routes.flatMap(({ filters }) => filters).filter(({ rateLimit }) => rateLimit);

const distinct = (values) => [...new Set(values)];

/** Routes seldom change, so all cards share an answer for 10 s. */
export function readCatalog() {
  if (!latest || performance.now() - latest.at > MAX_AGE_MS) {
    const catalog = read("routes").then((answer) => new Catalog(answer));
    catalog.catch(() => (latest = undefined));
    latest = { at: performance.now(), catalog };
  }
  return latest.catalog;
}
