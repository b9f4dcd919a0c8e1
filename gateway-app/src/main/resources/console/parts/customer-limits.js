// What a customer has left of its own limits, and of those that it shares through a claim.

import { path, read, readIfPresent } from "../lib/api.js";
import { Card } from "../ui/card.js";
import { badge, empty, link } from "../ui/cells.js";
import { Table } from "../ui/table.js";
import { readCatalog } from "./catalog.js";
import { COUNT_COLUMNS } from "./counts.js";

/** Each name costs a call, which recalls the customer's leases. */
const MAX_NAMES = 10;

const COLUMNS = [
  {
    title: "Name",
    cell: ({ address, overridden, bannedFor }) => [
      link("key", address, address.name),
      overridden && [" ", badge("accent", "override")],
      bannedFor > 0 && [" ", badge("bad", "banned")],
    ],
  },
  ...COUNT_COLUMNS.filter(({ kind }) => kind !== "share"),
];

export function customerLimitsCard(page, user) {
  const table = new Table({ columns: COLUMNS, identify: (_, index) => index });
  const card = new Card({ id: "limits", title: "Limits" }, table.element);
  page.watch([card], {
    pauseMs: 10_000,
    async load() {
      const [catalog, customer] = await Promise.all([
        readCatalog(),
        readIfPresent(path`consumers/${user}`),
      ]);
      const keys = keysOf(user, customer).flatMap((key) =>
        catalog.limitNamesBy(key.source).map((name) => ({ ...key, name })),
      );
      const rows = await Promise.all(keys.slice(0, MAX_NAMES).map(readRows));
      return { names: keys.length, rows: rows.flat() };
    },
    show({ names, rows }) {
      const some = names > MAX_NAMES ? `The first ${MAX_NAMES} of ${names} names` : "Those";
      card.setCaption(`${some} that count by user, or by one of its claims`);
      table.show(rows, empty("No limit counts this user"));
    },
  });
  return card.element;
}

/** The gateway knows a user's plan, but not on whose behalf a claim is asked for. */
function keysOf(user, customer) {
  const claims = Object.entries(customer?.claims ?? {}).map(([claim, value]) => ({
    source: `claim:${claim}`,
    key: typeof value === "string" ? value.trim() : JSON.stringify(value).match(/^-?\d+$/)?.[0],
    plan: customer.plan,
  }));
  return [{ source: "user", key: user }, ...claims.filter(({ key }) => key)];
}

async function readRows({ name, source, key, plan }) {
  const { id, limits, overridden, bannedFor } = await read(path`limits/${name}`, { key, plan });
  const address = source === "user" ? { name, key } : { name, id, plan };
  return limits
    .filter((row) => row.applies && row.source === source)
    .map((row) => ({ ...row, address, overridden, bannedFor }));
}
