// This gateway's decisions: three tiles, the chart, and a row for each route.

import { read } from "./api.js";
import { toned } from "./cells.js";
import { chart, sparkline } from "./chart.js";
import { find, html, update } from "./dom.js";
import { usesMemoryStore } from "./fleet.js";
import { count, percent, rate } from "./format.js";
import { History, rates, sum } from "./history.js";
import { suggestNames } from "./lookup.js";
import { Poller } from "./poller.js";
import { showTile } from "./status.js";
import { Table } from "./table.js";

const RECENT_STEPS = 5;
const history = new History();

const table = new Table(find("#traffic"), {
  identify: ({ route }) => route,
  columns: [
    { title: "Route", style: "name", cell: ({ route }) => route },
    { title: "Last minute", style: "spark", cell: ({ steps, now }) => sparkline(steps, now) },
    { title: "Admitted", style: "number", cell: ({ recent }) => `${rate(recent.admitted)}/s` },
    {
      title: "Refused",
      style: "number",
      cell: ({ recent }) => toned(recent.refused ? "bad" : "muted", `${rate(recent.refused)}/s`),
    },
  ],
});

export const traffic = new Poller({
  pause: 1_000,
  load: () => read("decisions"),
  show({ routes }) {
    const now = performance.now();
    history.add(routes, now);
    const steps = history.steps();
    showRates(steps, sum(routes));
    showUnaided(steps, sum(routes));
    const caption = html("figcaption", {}, "All routes");
    update(find("#traffic figure"), caption, ...chart(steps, now));
    const rows = routes.map(({ route }) => rowOf(route, now));
    rows.sort((a, b) => b.urgency - a.urgency || a.route.localeCompare(b.route));
    table.show(rows, "No route of this gateway has a rate limit.");
    suggestNames(routes.map(({ route }) => route));
  },
  fail(error) {
    table.fail(error);
    ["admitted", "refused", "unaided"].forEach((tile) => showTile(tile, "–", "unknown"));
  },
});

/** Routes that refuse come first and idle ones last. A finer order would keep the rows moving. */
function rowOf(route, now) {
  const steps = history.steps(route);
  const { admitted, refused } = sum(steps);
  const urgency = refused ? 2 : Math.sign(admitted);
  return { route, now, steps, urgency, recent: rates(steps.slice(-RECENT_STEPS)) };
}

function showRates(steps, totals) {
  const recent = rates(steps.slice(-RECENT_STEPS));
  for (const outcome of ["admitted", "refused"]) {
    const figure = steps.length ? `${rate(recent[outcome])}/s` : "–";
    const alarming = outcome === "refused" && recent.refused > 0;
    showTile(outcome, figure, `${count(totals[outcome])} since it started`, alarming);
  }
}

function showUnaided(steps, totals) {
  const lately = sum(steps);
  const busy = lately.admitted + lately.refused > 0;
  const { local, store, fallback } = busy ? lately : totals;
  const all = local + store + fallback;
  const span = busy ? "in the last minute" : "since it started";
  if (usesMemoryStore()) {
    showTile("unaided", "All", "it uses the memory store");
  } else if (all === 0) {
    showTile("unaided", "–", "no decisions yet");
  } else {
    const remark = fallback ? `${span}; ${percent(fallback, all)} as Redis failed` : span;
    showTile("unaided", percent(local + fallback, all), remark, busy && fallback > 0);
  }
}
