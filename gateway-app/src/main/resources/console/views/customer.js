// One customer: plan, claims and API keys, what it has left, its last refusal, and its usage.

import { path, read, readIfPresent } from "../lib/api.js";
import { html, update } from "../lib/dom.js";
import { ago, date, moment } from "../lib/format.js";
import { readCatalog } from "../parts/catalog.js";
import {
  createCustomer,
  createKey,
  deleteCustomer,
  editCustomer,
  revokeKey,
  toggleCustomer,
} from "../parts/customer-actions.js";
import { customerLimitsCard } from "../parts/customer-limits.js";
import { customerUsageCard } from "../parts/customer-usage.js";
import { isRecent, refusalDetails } from "../parts/refusal.js";
import { Card } from "../ui/card.js";
import { badge, code, empty, facts, heading, link, rowButton } from "../ui/cells.js";
import { button } from "../ui/controls.js";
import { Table } from "../ui/table.js";

export function customerView(page) {
  const { id = "" } = page.parameters;
  const details = detailsCard(id);
  const keys = keysCard(id);
  page.watch([details.card, keys.card], {
    pauseMs: 10_000,
    load: () => readIfPresent(path`consumers/${id}`),
    show: (customer) => [details, keys].forEach(({ show }) => show(customer)),
  });
  return [
    heading({ parent: link("customers", {}, "Customers"), title: code(id) }),
    html("div", { class: "pair" }, details.card.element, keys.card.element),
    html("div", { class: "pair" }, customerLimitsCard(page, id), refusalCard(page, id)),
    customerUsageCard(page, id),
  ];
}

function detailsCard(id) {
  let shown;
  const content = html("div", {});
  const toggle = button("Disable", () => toggleCustomer(shown), { id: "toggle" });
  const create = button("Create", () => createCustomer(id), { id: "create" });
  const changes = [
    button("Edit", () => editCustomer(shown), { id: "edit" }),
    toggle,
    button("Delete", () => deleteCustomer(shown), { id: "delete", class: "danger" }),
  ];
  [create, ...changes].forEach((control) => (control.hidden = true));
  return {
    card: new Card({ id: "details", title: "Details", tools: [create, changes] }, content),
    show(customer) {
      shown = customer;
      create.hidden = Boolean(customer);
      changes.forEach((control) => (control.hidden = !customer));
      update(toggle, customer?.disabled ? "Enable" : "Disable");
      update(
        content,
        customer
          ? detailsOf(customer)
          : empty(
              "No customer has this id",
              "A user of a JWT or of sluice.api-keys has usage and limits all the same.",
            ),
      );
    },
  };
}

function detailsOf({ plan, disabled, claims }) {
  const lines = Object.entries(claims).map(([name, value]) =>
    html("div", {}, code(`${name}: ${JSON.stringify(value)}`)),
  );
  return facts([
    ["State", disabled ? badge("bad", "Disabled") : "Enabled"],
    ["Plan", plan ? badge("accent", plan) : "none"],
    ["Claims", lines.length ? lines : "none"],
  ]);
}

function keysCard(id) {
  const table = new Table({
    brief: 5,
    identify: (key) => key.id,
    actions: { revoke: (key) => revokeKey(id, key) },
    columns: [
      { title: "Key id", cell: (key) => code(key.id) },
      { title: "Created", cell: ({ createdAt }) => dated(createdAt) },
      { title: "Expires", cell: ({ expiresAt }) => (expiresAt ? dated(expiresAt) : "never") },
      { title: "Actions", kind: "actions", cell: (key) => rowButton("revoke", "Revoke", key.id) },
    ],
  });
  const tools = button("New key", () => createKey(id), { id: "new-key" });
  const card = new Card({ id: "api-keys", title: "API keys", tools }, table.element);
  return {
    card,
    show(customer) {
      card.element.hidden = !customer;
      table.show(
        customer?.keys ?? [],
        empty("No API keys", "A key is shown once, when it is made."),
      );
    },
  };
}

const dated = (time) => html("time", { datetime: time, title: moment(time) }, date(time));

function refusalCard(page, user) {
  const content = html("div", {});
  const tools = html("span", {});
  const card = new Card(
    { id: "last-refusal", title: "Last refusal", caption: "On any route", tools },
    content,
  );
  page.watch([card], {
    pauseMs: 3_000,
    load: () => Promise.all([read("activity", { user }), readCatalog()]),
    show([{ lastRefusal: last }, catalog]) {
      update(tools, isRecent(last) && badge("bad", `Refused ${ago(last.time)}`));
      update(content, refusalDetails(last, catalog));
    },
  });
  return card.element;
}
