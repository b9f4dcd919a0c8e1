// Overrides, held locks and dead letters: lists with one action a row.

import { redeliver, release, removeOverride } from "./actions.js";
import { read } from "./api.js";
import { button, keyLink, keyText } from "./cells.js";
import { find, html } from "./dom.js";
import { count, duration } from "./format.js";
import { inspect } from "./inspector.js";
import { Poller } from "./poller.js";
import { Table } from "./table.js";

const NAME = { title: "Name", style: "name", cell: ({ name }) => name };
const moment = new Intl.DateTimeFormat("en", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
  timeZone: "UTC",
});

function list(kind, { path = kind, whenEmpty, ...options }) {
  const table = new Table(find(`#${kind}`), {
    identify: ({ name, id }) => `${name} ${id}`,
    ...options,
  });
  return new Poller({
    pause: 3_000,
    load: () => read(path),
    show: (answer) => table.show(answer[kind], whenEmpty),
    fail: (error) => table.fail(error),
  });
}

export const overrides = list("overrides", {
  whenEmpty: "No key has limits of its own. Open a key to give it some.",
  actions: { open: inspect, removeOverride },
  columns: [
    { title: "Key", style: "wide", cell: ({ key }) => keyLink(key) },
    NAME,
    { title: "Limits", style: "name", cell: ({ limits }) => limits },
    {
      title: "Ends in",
      style: "number minor",
      cell: ({ expiresIn }) => (expiresIn === null ? "never" : duration(expiresIn)),
    },
    {
      title: "Action",
      style: "action",
      cell: ({ key }) => button("removeOverride", "Remove", key),
    },
  ],
});

export const locks = list("locks", {
  whenEmpty: "No lock is held.",
  actions: { release },
  columns: [
    { title: "Key", style: "wide", cell: ({ key }) => keyText(key) },
    NAME,
    { title: "Held for", style: "number", cell: ({ heldFor }) => duration(heldFor) },
    { title: "Lease left", style: "number minor", cell: ({ expiresIn }) => duration(expiresIn) },
    { title: "Action", style: "action", cell: ({ key }) => button("release", "Release", key) },
  ],
});

export const jobs = list("jobs", {
  path: "jobs?state=dead",
  whenEmpty: "No deferred request has failed for good.",
  identify: ({ id }) => id,
  actions: { redeliver },
  columns: [
    { title: "Route", style: "name", cell: ({ route }) => route },
    {
      title: "Failure and job",
      style: "wide prose",
      cell: ({ failure, id }) => [failure, html("small", {}, keyText(id))],
    },
    { title: "Attempts", style: "number minor", cell: ({ attempts }) => count(attempts) },
    {
      title: "Died (UTC)",
      style: "number minor",
      cell: ({ diedAt }) => moment.format(new Date(diedAt)),
    },
    { title: "Action", style: "action", cell: ({ id }) => button("redeliver", "Redeliver", id) },
  ],
});
