// The fleet's traffic, who is refused, and the health of gateways and Redis.

import { read } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { fleetCards } from "../parts/fleet.js";
import { TRAFFIC_COLUMNS, refusedCard } from "../parts/rankings.js";
import { minutesOf, rangeOf, rangePicker, trafficCard } from "../parts/traffic.js";
import { Card } from "../ui/card.js";
import { empty, heading, link, toned } from "../ui/cells.js";
import { Table } from "../ui/table.js";

const NO_ROUTE = "-";

export function overviewView(page) {
  const traffic = trafficCard(page);
  const routes = busiestRoutesCard(page);
  const refused = refusedCard(page, { period: () => "hour", brief: 4 });
  const tools = rangePicker(page, () => [traffic, routes].forEach(({ reload }) => reload()));
  return [
    heading({ title: "Overview", tools }),
    traffic.element,
    html("div", { class: "pair" }, refused.element, routes.element),
    html("div", { class: "pair" }, fleetCards(page)),
  ];
}

function busiestRoutesCard(page) {
  const nameOf = ({ route }) =>
    route === NO_ROUTE ? toned("muted", "No route matched") : link("route", { id: route }, route);
  const table = new Table({
    brief: 6,
    identify: ({ route }) => route,
    columns: [{ title: "Route", kind: "text", cell: nameOf }, ...TRAFFIC_COLUMNS],
  });
  const card = new Card({ id: "busiest-routes", title: "Busiest routes" }, table.element);
  const reload = page.watch([card], {
    get pauseMs() {
      return Math.max(10_000, rangeOf(page).pauseMs);
    },
    load: () => read("history/routes", { minutes: minutesOf(page) }),
    show({ routes }) {
      card.setCaption(`The last ${rangeOf(page).span}`);
      table.show(
        routes.map((row) => ({ ...row, most: routes[0].requests })),
        empty("No requests yet", "A route appears here within seconds of its first."),
      );
    },
  });
  return { element: card.element, reload };
}
