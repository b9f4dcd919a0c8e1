// Overrides, held locks and deferred jobs: lists with actions on their rows.

import { path, post, read, remove } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { count, duration, moment } from "../lib/format.js";
import { release, removeOverride } from "../parts/key-actions.js";
import { Card } from "../ui/card.js";
import { NONE, code, detail, empty, heading, keyLink, rowButton } from "../ui/cells.js";
import { segments } from "../ui/controls.js";
import { askToChange, paragraph } from "../ui/dialogs.js";
import { Table } from "../ui/table.js";

const JOB_STATES = { dead: "Dead letters", waiting: "Waiting" };
const KEY = { title: "Key", cell: (row) => [keyLink(row), detail(row.name)] };

export const operationsView = (page) => [
  heading({ title: "Operations", summary: "Overrides, locks and jobs, over all gateways" }),
  html("div", { class: "pair" }, overridesCard(page).element, locksCard(page).element),
  jobsCard(page).element,
];

function listCard(page, { id, title, tools, parameters, whenEmpty, ...options }) {
  const table = new Table({ brief: 10, identify: (row) => `${row.name} ${row.id}`, ...options });
  const card = new Card({ id, title, tools }, table.element);
  const reload = page.watch([card], {
    pauseMs: 3_000,
    load: () => read(id, parameters?.()),
    show: (answer) => table.show(answer[id], whenEmpty()),
  });
  return { element: card.element, reload };
}

const overridesCard = (page) =>
  listCard(page, {
    id: "overrides",
    title: "Overrides",
    whenEmpty: () => empty("No key has limits of its own", "Open a key to give it some."),
    actions: { removeOverride },
    columns: [
      KEY,
      { title: "Limits", cell: ({ limits }) => limits },
      {
        title: "Ends in",
        kind: "number",
        cell: ({ expiresIn }) => (expiresIn === null ? "never" : duration(expiresIn)),
      },
      {
        title: "Actions",
        kind: "actions",
        cell: ({ key }) => rowButton("removeOverride", "Remove", key),
      },
    ],
  });

const locksCard = (page) =>
  listCard(page, {
    id: "locks",
    title: "Held locks",
    whenEmpty: () => empty("No lock is held"),
    actions: { release },
    columns: [
      { title: "Key", cell: ({ key, name }) => [code(key), detail(name)] },
      { title: "Held for", kind: "number", cell: ({ heldFor }) => duration(heldFor) },
      { title: "Lease left", kind: "number", cell: ({ expiresIn }) => duration(expiresIn) },
      {
        title: "Actions",
        kind: "actions",
        cell: ({ key }) => rowButton("release", "Release", key),
      },
    ],
  });

function jobsCard(page) {
  const state = () => page.choice("jobs", JOB_STATES);
  const card = listCard(page, {
    id: "jobs",
    title: "Jobs",
    tools: segments({
      name: "jobs",
      label: "State",
      options: Object.entries(JOB_STATES),
      value: state(),
      choose(jobs) {
        page.set({ jobs });
        card.reload();
      },
    }),
    parameters: () => ({ state: state() }),
    whenEmpty: () =>
      empty(state() === "dead" ? "No deferred request has failed for good" : "No job is waiting"),
    actions: { redeliver, discard },
    columns: [
      { title: "Request", cell: (job) => [requestOf(job), detail(job.route, " · ", code(job.id))] },
      {
        title: "Last failure",
        kind: "text",
        cell: ({ failure, diedAt, dueAt }) => [
          failure ?? NONE,
          detail(diedAt ? `given up ${moment(diedAt)}` : `due ${moment(dueAt)}`),
        ],
      },
      { title: "Attempts", kind: "number", cell: ({ attempts }) => count(attempts) },
      {
        title: "Actions",
        kind: "actions",
        cell: ({ id, state }) => [
          state === "dead" && rowButton("redeliver", "Redeliver", id),
          rowButton("discard", "Discard", id),
        ],
      },
    ],
  });
  return card;
}

/** Jobs of earlier releases have no method or path on record. */
const requestOf = (job) => (job.method ? code(`${job.method} ${job.path}`) : "A request");

const redeliver = (job) =>
  askToChange({
    title: "Deliver this job again?",
    content: [
      html("p", {}, requestOf(job)),
      paragraph("It is sent to the upstream with all its attempts."),
    ],
    verb: "Redeliver",
    perform: () => post(path`jobs/${job.id}`),
    success: "The job is queued again.",
  });

const discard = (job) =>
  askToChange({
    title: "Discard this job?",
    content: [
      html("p", {}, requestOf(job)),
      paragraph("It is deleted, and can never be delivered."),
    ],
    verb: "Discard",
    destructive: true,
    perform: () => remove(path`jobs/${job.id}`),
    success: "The job is discarded.",
  });
