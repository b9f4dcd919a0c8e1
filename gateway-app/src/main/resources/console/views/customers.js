// The customers, in the order of their ids.

import { read } from "../lib/api.js";
import { count } from "../lib/format.js";
import { createCustomer } from "../parts/customer-actions.js";
import { Card } from "../ui/card.js";
import { NONE, badge, code, customerLink, empty, heading } from "../ui/cells.js";
import { button, searchBox } from "../ui/controls.js";
import { Pager } from "../ui/pager.js";
import { Table } from "../ui/table.js";

const PAGE_SIZE = 25;
const COLUMNS = [
  { title: "Customer", cell: ({ id }) => customerLink(id) },
  { title: "Plan", cell: ({ plan }) => (plan ? badge("accent", plan) : NONE) },
  {
    title: "State",
    cell: ({ disabled }) => (disabled ? badge("bad", "Disabled") : "Enabled"),
  },
  { title: "API keys", kind: "number", cell: ({ keys }) => count(keys.length) },
];

export function customersView(page) {
  const table = new Table({ columns: COLUMNS, identify: ({ id }) => id });
  const pager = new Pager(() => reload());
  const tools = searchBox("Find by the id's start", page.parameters.search, (search) => {
    page.set({ search });
    pager.rewind();
    reload();
  });
  const card = new Card(
    { id: "customers", title: "All customers", tools },
    table.element,
    pager.element,
  );

  const reload = page.watch([card], {
    pauseMs: 10_000,
    load: () =>
      read("consumers", { prefix: page.parameters.search, after: pager.after, limit: PAGE_SIZE }),
    show({ consumers, next }) {
      const { search } = page.parameters;
      table.show(
        consumers,
        search
          ? empty(
              "No customer matches",
              "No id starts with ",
              code(search),
              ". Letter case counts.",
            )
          : empty(
              "No customers yet",
              "Create one here, or from your billing service with POST consumers/ID.",
            ),
      );
      pager.show(next);
    },
  });

  return [
    heading({
      title: "Customers",
      summary: "Their plans and API keys, on every gateway",
      tools: button("New customer", () => createCustomer(), { id: "create", class: "primary" }),
    }),
    card.element,
  ];
}
