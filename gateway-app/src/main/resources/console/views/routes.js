// This gateway's routes, in the order in which they are matched.

import { html } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { readCatalog } from "../parts/catalog.js";
import { limitText } from "../parts/counts.js";
import { Card } from "../ui/card.js";
import { NONE, code, detail, empty, heading, link, toned } from "../ui/cells.js";
import { searchBox } from "../ui/controls.js";
import { Table } from "../ui/table.js";

const COLUMNS = [
  {
    title: "Route",
    cell: ({ id, predicates }) => [
      link("route", { id }, id),
      html(
        "div",
        {},
        predicates.map((text) => detail(code(text))),
      ),
    ],
  },
  {
    title: "Filters",
    kind: "text",
    cell: ({ filters }) => (filters.length ? filters.map(summaryOf) : NONE),
  },
  { title: "Upstream", cell: ({ upstream }) => (upstream ? code(upstream) : NONE) },
];

export function routesView(page) {
  let routes = [];
  const table = new Table({ columns: COLUMNS, brief: 50, identify: ({ id }) => id });
  const tools = searchBox("Find a route", page.parameters.search, (search) => {
    page.set({ search });
    show();
  });
  const card = new Card({ id: "routes", title: "All routes", tools }, table.element);

  function show() {
    const sought = page.parameters.search?.toLowerCase() ?? "";
    card.setCaption(`${counted(routes.length, "route")}, in the order in which they are matched`);
    table.show(
      routes.filter((route) => textOf(route).toLowerCase().includes(sought)),
      empty(routes.length ? "No route matches" : "This gateway has no routes"),
    );
  }

  page.watch([card], {
    pauseMs: 10_000,
    load: readCatalog,
    show(catalog) {
      ({ routes } = catalog);
      show();
    },
  });
  return [
    heading({ title: "Routes", summary: "As this gateway has them configured now" }),
    card.element,
  ];
}

const textOf = ({ id, upstream, predicates, filters }) =>
  [id, upstream, ...predicates, ...filters.flatMap(({ filter, name }) => [filter, name])].join(" ");

function summaryOf({ filter, key, max, rateLimit, conditional }) {
  const plans = Object.keys(rateLimit?.plans ?? {}).length;
  const settings = [
    rateLimit?.limits.map((limit) => limitText(limit, rateLimit.unit)).join(", "),
    max !== null && `${count(max)} at once`,
    key && `by ${key}`,
    plans > 0 && `· ${counted(plans, "plan")}`,
    conditional && "· some requests",
    rateLimit?.label && `· ${rateLimit.label}`,
    rateLimit?.shadow && "· in shadow",
  ];
  return html("div", {}, filter, " ", toned("muted", settings.filter(Boolean).join(" ")));
}
