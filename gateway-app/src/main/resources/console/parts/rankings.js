// The keys with the most refusals, and those with the most requests.

import { read } from "../lib/api.js";
import { ago, count } from "../lib/format.js";
import { Card } from "../ui/card.js";
import { NONE, bar, detail, empty, keyLink, refusedCount } from "../ui/cells.js";
import { Table } from "../ui/table.js";
import { ruleOf } from "./refusal.js";

export const PERIODS = { hour: "This hour", day: "Today", week: "This week" };

const KEY = { title: "Key", cell: (row) => [keyLink(row), detail(row.name)] };
const REFUSED = { title: "Refused", kind: "number", cell: ({ refused }) => refusedCount(refused) };

/**
 * @typedef {object} Options
 * @property {() => keyof PERIODS} period
 * @property {number} brief how many rows are shown at first
 */

/** @param {Options} options */
export const refusedCard = (page, options) =>
  rankingCard(page, {
    ...options,
    resource: "refusals",
    title: "Most refused keys",
    rowsOf: ({ refusals }) => refusals,
    whenEmpty: () =>
      empty("Nobody has been refused", "Refusals by any filter appear here within seconds."),
    columns: [
      KEY,
      {
        title: "Last refusal",
        kind: "text",
        cell: ({ lastRefusal: last }) =>
          last
            ? [ruleOf(last), detail(ago(last.time), last.plan && `, on the plan ${last.plan}`)]
            : NONE,
      },
      REFUSED,
    ],
  });

/** @param {Options} options */
export const busiestCard = (page, options) =>
  rankingCard(page, {
    ...options,
    resource: "top",
    title: "Busiest keys",
    rowsOf: ({ consumers }) => consumers.map((row) => ({ ...row, most: consumers[0].requests })),
    whenEmpty: () => empty("No limit has counted a request", "Keys appear here within seconds."),
    columns: [KEY, ...TRAFFIC_COLUMNS],
  });

/** For rows with `requests`, `refused` and `most`, the requests of the busiest row. */
export const TRAFFIC_COLUMNS = [
  {
    title: "Share",
    kind: "share",
    cell: ({ requests, refused, most }) =>
      bar({ admitted: (requests - refused) / most, refused: refused / most }),
  },
  { title: "Requests", kind: "number", cell: ({ requests }) => count(requests) },
  REFUSED,
];

function rankingCard(page, { resource, title, columns, rowsOf, whenEmpty, period, brief }) {
  const table = new Table({ columns, brief, identify: ({ name, id }) => `${name} ${id}` });
  const card = new Card({ id: resource, title }, table.element);
  const reload = page.watch([card], {
    pauseMs: 3_000,
    load: () => read(resource, { period: period() }),
    show(answer) {
      card.setCaption(
        `${PERIODS[period()]} (${answer.period.replace(/T(\d\d)$/, ", from $1:00")} UTC)`,
      );
      table.show(rowsOf(answer), whenEmpty());
    },
  });
  return { element: card.element, reload };
}
