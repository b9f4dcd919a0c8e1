// A customer's usage in a month: totals and a chart by day, for one name at a time.

import { read } from "../lib/api.js";
import { html, update } from "../lib/dom.js";
import { count, day } from "../lib/format.js";
import { Card } from "../ui/card.js";
import { empty, tile } from "../ui/cells.js";
import { Chart } from "../ui/chart.js";
import { optionsOf, select } from "../ui/controls.js";
import { csvButton, monthOf, monthPicker } from "./billing-month.js";
import { readCatalog } from "./catalog.js";

const DAY_MS = 86_400_000;
const TICK_DAYS = 4;
const NO_USAGE = { requests: 0, cost: 0, refused: 0 };
const REQUESTS = [
  { member: "requests", label: "Admitted", colour: "admitted" },
  { member: "refused", label: "Refused", colour: "refused" },
];

export function customerUsageCard(page, user) {
  let answer;
  // A request can count under several names, so their figures are never added up.
  const names = select({
    name: "name",
    label: "Name of the limit",
    options: [],
    choose(name) {
      page.set({ name });
      show();
    },
  });
  names.hidden = true;
  const tiles = html("dl", { class: "tiles" });
  const requests = new Chart();
  const costs = new Chart("short");
  const figures = html("div", { class: "stack" }, tiles, requests.element, costs.element);
  const none = empty("No usage in this month");
  const tools = [names, monthPicker(page, () => reload()), csvButton(page, user)];
  const card = new Card(
    { id: "usage", title: "Usage", caption: "By day, in UTC", tools },
    figures,
    none,
  );

  const reload = page.watch([card], {
    pauseMs: 5_000,
    load: () =>
      Promise.all([read("usage", { period: monthOf(page), user, by: "day" }), readCatalog()]),
    show([{ period, usage }, catalog]) {
      answer = { period, usage, catalog };
      show();
    },
  });

  function show() {
    const { period, usage, catalog } = answer;
    const row = usage.find(({ name }) => name === page.parameters.name) ?? usage[0];
    figures.hidden = names.hidden = !row;
    none.hidden = Boolean(row);
    if (!row) return;
    update(names, optionsOf(usage.map(({ name }) => [name, name])));
    names.value = row.name;

    const unit = catalog.unitOf(row.name);
    const label = unit === "tokens" ? "Tokens" : "Cost";
    const hasCost = unit !== "requests" || row.cost !== row.requests;
    const columns = daysOf(period, row.days);
    update(
      tiles,
      tile({ label: "Admitted", figure: count(row.requests), remark: "requests" }),
      tile({ label: "Refused", figure: count(row.refused), remark: "requests" }),
      hasCost && tile({ label, figure: count(row.cost), remark: "after settlement" }),
    );
    requests.show({ unit: "Requests a day", series: REQUESTS, columns });
    costs.show({
      unit: `${label} a day`,
      series: [{ member: "cost", label, colour: "cost" }],
      columns,
    });
    costs.element.hidden = !hasCost;
  }

  return card.element;
}

/** A column for each day of the month. A past day without a record had no usage. */
function daysOf(period, recorded) {
  const columns = [];
  for (let start = Date.parse(`${period}-01`); isoDay(start).startsWith(period); start += DAY_MS) {
    const values = recorded.find((entry) => entry.day === isoDay(start));
    const future = !values && start > Date.now();
    columns.push({
      label: day(start),
      tick: columns.length % TICK_DAYS === 0 ? day(start) : undefined,
      values: future ? null : (values ?? NO_USAGE),
      partial: isoDay(start) === isoDay(Date.now()),
      future,
    });
  }
  return columns;
}

const isoDay = (time) => new Date(time).toISOString().slice(0, 10);
