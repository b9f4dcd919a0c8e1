// What all gateways served, minute by minute: totals and charts, for one route or for all.

import { read } from "../lib/api.js";
import { html, update } from "../lib/dom.js";
import { count, counted, day, minute, percent, sum } from "../lib/format.js";
import { Card } from "../ui/card.js";
import { NONE, tile } from "../ui/cells.js";
import { Chart } from "../ui/chart.js";
import { segments } from "../ui/controls.js";

/** By their length in minutes. */
const RANGES = {
  15: { label: "15 min", span: "15 minutes", tickMinutes: 2, pauseMs: 3_000 },
  60: { label: "1 h", span: "hour", tickMinutes: 10, pauseMs: 5_000 },
  360: { label: "6 h", span: "6 hours", tickMinutes: 60, pauseMs: 15_000 },
  1440: { label: "24 h", span: "24 hours", tickMinutes: 180, pauseMs: 30_000 },
};
const REQUESTS = [
  { member: "served", label: "Served", colour: "admitted" },
  { member: "refused", label: "Refused", colour: "refused" },
  { member: "errors", label: "Errors", colour: "errors" },
];
const TOKENS = [{ member: "tokens", label: "Tokens", colour: "cost" }];

export const minutesOf = (page) => page.choice("minutes", RANGES, "60");

export const rangeOf = (page) => RANGES[minutesOf(page)];

/** Changes the address's `minutes`, and then calls `changed`. */
export const rangePicker = (page, changed) =>
  segments({
    name: "minutes",
    label: "Time range",
    options: Object.entries(RANGES).map(([minutes, { label }]) => [minutes, label]),
    value: minutesOf(page),
    choose(minutes) {
      page.set({ minutes });
      changed();
    },
  });

/** @returns {{element: Element, reload: () => void}} */
export function trafficCard(page, route) {
  const tiles = html("dl", { class: "tiles" });
  const requests = new Chart();
  const tokens = new Chart("short");
  const card = new Card(
    { id: "traffic", title: "Traffic" },
    tiles,
    requests.element,
    tokens.element,
  );

  const reload = page.watch([card], {
    get pauseMs() {
      return rangeOf(page).pauseMs;
    },
    load: () => read("history", { minutes: minutesOf(page), route }),
    show({ minutes }) {
      const { span, tickMinutes } = rangeOf(page);
      const columns = minutes.map((entry, i) =>
        columnOf(entry, tickMinutes, i === minutes.length - 1),
      );
      const reported = minutes.filter((entry) => entry.requests !== null);
      card.setCaption(`All gateways, the last ${span}, in UTC`);
      update(tiles, tilesOf(reported));
      requests.show({ unit: "Requests a minute", series: REQUESTS, columns });
      tokens.show({ unit: "LLM tokens a minute", series: TOKENS, columns });
      tokens.element.hidden = sum(reported, "tokens") === 0;
    },
  });
  return { element: card.element, reload };
}

function columnOf({ start, requests, refused, errors, tokens }, tickMinutes, partial) {
  const served = Math.max(0, requests - refused - errors);
  return {
    label: `${day(start)}, ${minute(start)} UTC`,
    tick: (Date.parse(start) / 60_000) % tickMinutes === 0 ? minute(start) : undefined,
    values: requests === null ? null : { served, refused, errors, tokens },
    partial,
    // The running minute is reported some seconds after it begins.
    future: partial && requests === null,
  };
}

function tilesOf(reported) {
  const [requests, refused, errors, tokens] = ["requests", "refused", "errors", "tokens"].map(
    (member) => sum(reported, member),
  );
  const peak = (member) =>
    `peak ${count(Math.max(0, ...reported.map((entry) => entry[member])))} a minute`;
  const share = (part) =>
    requests ? `${percent(part, requests)} of requests` : `of ${counted(0, "request")}`;
  const total = (id, label, figure, remark) =>
    tile(
      reported.length
        ? { id, label, figure: count(figure), remark }
        : { id, label, figure: NONE, remark: "no data" },
    );
  return [
    total("total-requests", "Requests", requests, peak("requests")),
    total("total-refused", "Refused", refused, share(refused)),
    total("total-errors", "Errors (5xx)", errors, share(errors)),
    tokens > 0 && total("total-tokens", "LLM tokens", tokens, peak("tokens")),
  ];
}
