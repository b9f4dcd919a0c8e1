// The leaderboard.

import { read } from "./api.js";
import { bar, keyLink, toned } from "./cells.js";
import { find, update } from "./dom.js";
import { count } from "./format.js";
import { inspect } from "./inspector.js";
import { suggestNames } from "./lookup.js";
import { Poller } from "./poller.js";
import { Table } from "./table.js";

const form = find("#consumers form");
const caption = find("#consumers .caption");

const table = new Table(find("#consumers"), {
  brief: 10,
  identify: ({ name, id }) => `${name} ${id}`,
  actions: { open: inspect },
  columns: [
    { title: "Key", style: "wide", cell: ({ key }) => keyLink(key) },
    { title: "Name", style: "name", cell: ({ name }) => name },
    {
      title: "Share",
      style: "share",
      cell: ({ requests, refused, most }) =>
        bar({ admitted: (requests - refused) / most, refused: refused / most }),
    },
    { title: "Requests", style: "number", cell: ({ requests }) => count(requests) },
    {
      title: "Refused",
      style: "number",
      cell: ({ refused }) => toned(refused ? "bad" : "muted", count(refused)),
    },
  ],
});

export const consumers = new Poller({
  pause: 2_000,
  load: () => read(`top?period=${form.elements.period.value}`),
  show({ period, consumers: all }) {
    const rows = all.map((row) => ({ ...row, most: all[0].requests }));
    const refused = rows.filter((row) => row.refused > 0).sort((a, b) => b.refused - a.refused);
    const span = `this ${form.elements.period.value}`;
    table.show(
      form.elements.refused.checked ? refused : rows,
      rows.length
        ? `No top consumer was refused ${span}.`
        : `No rate limit has seen a request ${span}.`,
    );
    const when = period.replace(/T(\d\d)$/, ", from $1:00");
    update(
      caption,
      `${when} UTC`,
      refused.length
        ? ` · ${refused.length} of ${rows.length} had refusals. Open a row to see why.`
        : "",
    );
    suggestNames(all.map(({ name }) => name));
  },
  fail: (error) => table.fail(error),
});

form.addEventListener("change", ({ target }) => {
  if (target.name === "period") {
    table.clear();
    update(caption);
  }
  consumers.refresh();
});
