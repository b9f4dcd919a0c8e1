// Every verified user's usage in a month.

import { read } from "../lib/api.js";
import { amount, count } from "../lib/format.js";
import { csvButton, monthOf, monthPicker } from "../parts/billing-month.js";
import { readCatalog } from "../parts/catalog.js";
import { Card } from "../ui/card.js";
import { code, empty, heading, link, refusedCount } from "../ui/cells.js";
import { Pager } from "../ui/pager.js";
import { Table } from "../ui/table.js";

const PAGE_SIZE = 50;
const COLUMNS = [
  {
    title: "Customer",
    cell: ({ user, name, month }) => link("customer", { id: user, name, month }, code(user)),
  },
  { title: "Name", cell: ({ name }) => code(name) },
  { title: "Admitted", kind: "number", cell: ({ requests }) => count(requests) },
  { title: "Cost", kind: "number", cell: ({ cost, unit }) => amount(cost, unit) },
  { title: "Refused", kind: "number", cell: ({ refused }) => refusedCount(refused) },
];

export function usageView(page) {
  const table = new Table({
    columns: COLUMNS,
    identify: ({ user, name }) => JSON.stringify([user, name]),
  });
  const pager = new Pager(() => reload());
  const caption = "One request can count under several names. Months are in UTC.";
  const card = new Card(
    { id: "usage", title: "By customer and name", caption },
    table.element,
    pager.element,
  );

  const reload = page.watch([card], {
    pauseMs: 10_000,
    load: () =>
      Promise.all([
        read("usage", { period: monthOf(page), after: pager.after, limit: PAGE_SIZE }),
        readCatalog(),
      ]),
    show([{ period, usage, next }, catalog]) {
      table.show(
        usage.map((row) => ({ ...row, month: period, unit: catalog.unitOf(row.name) })),
        empty("No usage in this month", "It is recorded for the users that Authenticate verifies."),
      );
      pager.show(next);
    },
  });

  const picker = monthPicker(page, () => {
    pager.rewind();
    reload();
  });
  return [
    heading({
      title: "Usage",
      summary: "What to invoice, after refunds and settlement",
      tools: [picker, csvButton(page)],
    }),
    card.element,
  ];
}
