// What can be changed about a key, which is given by its `name`, `id` and shown `key`.

import { path, post, remove } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { code } from "../ui/cells.js";
import { field, input } from "../ui/controls.js";
import { askToChange, paragraph } from "../ui/dialogs.js";

const subjectOf = ({ name, key }) => html("p", {}, name, " · ", code(key));

/** Given the real `value`, the gateway can log even a key that it has no record of. */
const selectorOf = ({ id, value }) => (value ? { key: value } : { id });

const ttlField = () =>
  field("Lasts", input("ttl", { placeholder: "until it is removed" }), "Such as 15min, 1h or 7d.");

const putOverride = (key, limits, fields) =>
  post(path`overrides/${key.name}`, selectorOf(key), {
    limits,
    ttl: fields.get("ttl").trim() || undefined,
  });

export const reset = (key) =>
  askToChange({
    title: "Reset this key?",
    content: [
      subjectOf(key),
      paragraph(
        "Its counts start afresh on every gateway, and a ban is lifted. An override stays.",
      ),
    ],
    verb: "Reset",
    destructive: true,
    perform: () => remove(path`limits/${key.name}`, selectorOf(key)),
    success: "The key is reset.",
  });

export const setOverride = (key, current) =>
  askToChange({
    title: "Give this key its own limits",
    content: [
      subjectOf(key),
      field(
        "Limits",
        input("limits", { value: current, placeholder: "500/min, 10000/day", required: true }),
        "They take the place of all its limits under this name, whatever its plan.",
      ),
      ttlField(),
    ],
    verb: "Set override",
    perform: (fields) => putOverride(key, fields.get("limits").trim(), fields),
    success: "The override is set.",
  });

export const block = (key) =>
  askToChange({
    title: "Block this key?",
    content: [
      subjectOf(key),
      paragraph("An override of 0/s refuses each of its requests."),
      ttlField(),
    ],
    verb: "Block",
    destructive: true,
    perform: (fields) => putOverride(key, "0/s", fields),
    success: "The key has an override of 0/s.",
  });

export const removeOverride = (key) =>
  askToChange({
    title: "Remove this override?",
    content: [subjectOf(key), paragraph("The key's usual limits apply again.")],
    verb: "Remove",
    destructive: true,
    perform: () => remove(path`overrides/${key.name}`, selectorOf(key)),
    success: "The override is removed.",
  });

export const release = (lock) =>
  askToChange({
    title: "Release this lock?",
    content: [
      subjectOf(lock),
      paragraph(
        `Only the grant with the fencing token ${lock.token} is released. Its holder is aborted at its next renewal; until then, two requests can be at the upstream.`,
      ),
    ],
    verb: "Release",
    destructive: true,
    perform: () => remove(path`locks/${lock.name}`, { id: lock.id, token: lock.token }),
    success: "The lock is released.",
  });
