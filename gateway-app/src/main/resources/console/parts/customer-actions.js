// What can be changed about a customer and its API keys.

import { go } from "../lib/address.js";
import { path, post, readIfPresent, remove } from "../lib/api.js";
import { html, update } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { parseExactly } from "../lib/json.js";
import { code } from "../ui/cells.js";
import { button, field, input, optionsOf, select } from "../ui/controls.js";
import { askToChange, openDialog, paragraph } from "../ui/dialogs.js";
import { readCatalog } from "./catalog.js";

const KEY_LIFETIMES = [
  ["", "Never"],
  ["1d", "In a day"],
  ["30d", "In 30 days"],
  ["90d", "In 90 days"],
  ["365d", "In a year"],
];

const subjectOf = (id) => html("p", {}, code(id));

export const createCustomer = (id) =>
  askToChange({
    title: "New customer",
    content: [
      field(
        "Id",
        input("id", { value: id, required: true, pattern: ".*\\S.*" }),
        "Any text. It is the user that limits and usage count.",
      ),
      settingsFields({ plan: null, claims: {} }),
    ],
    verb: "Create",
    async perform(fields) {
      const resource = path`consumers/${fields.get("id").trim()}`;
      const settings = settingsOf(fields);
      // The same call changes a customer who exists.
      if (await readIfPresent(resource)) throw new Error("A customer with this id exists already.");
      return post(resource, {}, settings);
    },
    success: "The customer is created.",
    done: (customer) => go("customer", { id: customer.id }),
  });

export const editCustomer = (customer) =>
  askToChange({
    title: "Change plan and claims",
    content: [subjectOf(customer.id), settingsFields(customer)],
    verb: "Save",
    perform: (fields) => post(path`consumers/${customer.id}`, {}, settingsOf(fields, customer)),
    success: "The customer is changed.",
  });

const claimsText = ({ claims }) =>
  Object.keys(claims).length ? JSON.stringify(claims, null, 2) : "";

function settingsFields(customer) {
  const plans = html("datalist", { id: "plans" });
  readCatalog().then(
    (catalog) => update(plans, optionsOf(catalog.plans.map((plan) => [plan, plan]))),
    () => plans.remove(),
  );
  const claims = { name: "claims", rows: 4, spellcheck: "false", placeholder: '{"org": "acme"}' };
  return [
    field(
      "Plan",
      input("plan", { value: customer.plan, list: "plans" }),
      "A route that does not list the plan applies its default limits.",
    ),
    plans,
    field(
      "Claims",
      html("textarea", claims, claimsText(customer)),
      "A JSON object, for keys such as claim:org.",
    ),
  ];
}

/** What was not edited is left out, so that it cannot undo a change that was made meanwhile. */
function settingsOf(fields, before = { plan: null, claims: {} }) {
  const plan = fields.get("plan").trim() || null;
  const claims = fields.get("claims").trim();
  try {
    return {
      ...(plan !== before.plan && { plan }),
      ...(claims !== claimsText(before) && { claims: parseExactly(claims || "null") }),
    };
  } catch (error) {
    throw new Error(`The claims are not JSON: ${error.message}`);
  }
}

export const toggleCustomer = ({ id, disabled }) =>
  askToChange({
    title: disabled ? "Enable this customer?" : "Disable this customer?",
    content: [
      subjectOf(id),
      paragraph(
        disabled
          ? "Its requests are accepted again."
          : "It gets 403 on every route with Authenticate. Its keys and usage stay.",
      ),
    ],
    verb: disabled ? "Enable" : "Disable",
    destructive: !disabled,
    perform: () => post(path`consumers/${id}`, {}, { disabled: !disabled }),
    success: disabled ? "The customer is enabled." : "The customer is disabled.",
  });

export const deleteCustomer = ({ id }) =>
  askToChange({
    title: "Delete this customer?",
    content: [
      subjectOf(id),
      paragraph("Its API keys stop working for good. Its recorded usage stays."),
    ],
    verb: "Delete",
    destructive: true,
    perform: () => remove(path`consumers/${id}`),
    success: "The customer is deleted.",
    done: () => go("customers"),
  });

export const createKey = (id) =>
  askToChange({
    title: "New API key",
    content: [subjectOf(id), field("Expires", select({ name: "ttl", options: KEY_LIFETIMES }))],
    verb: "Create key",
    perform: (fields) =>
      post(path`consumers/${id}/keys`, {}, { ttl: fields.get("ttl") || undefined }),
    done: showKeyOnce,
  });

function showKeyOnce({ key, expiresAt }) {
  const secret = html("p", { class: "secret code" }, key);
  const outcome = html("span", { class: "muted", role: "status" });
  const dialog = openDialog(
    "Copy the key now",
    paragraph(
      "It is shown this once: only its hash is kept.",
      expiresAt && ` It expires on ${moment(expiresAt)}.`,
    ),
    secret,
    html(
      "footer",
      {},
      outcome,
      button("Copy", copy, { class: "primary" }),
      button("Done", () => dialog.close()),
    ),
  );

  async function copy() {
    getSelection().selectAllChildren(secret);
    try {
      await navigator.clipboard.writeText(key);
      update(outcome, "Copied.");
    } catch {
      // A page that is served without TLS from another host has no clipboard API.
      update(outcome, "Selected. Copy it with the keyboard.");
    }
  }
}

export const revokeKey = (id, key) =>
  askToChange({
    title: "Revoke this key?",
    content: [
      subjectOf(key.id),
      paragraph("Requests with it get 401 on every gateway within a second."),
    ],
    verb: "Revoke",
    destructive: true,
    perform: () => remove(path`consumers/${id}/keys/${key.id}`),
    success: "The key is revoked.",
  });
