// A refusal as the gateway recorded it.

import { ago, amount, moment } from "../lib/format.js";
import { code, empty, facts, keyLink, link } from "../ui/cells.js";

export const NO_REFUSAL = empty("No refusal in the last 7 days");

/** Such as "RateLimit: 5/day". */
export const ruleOf = ({ filter, rule }) => `${filter}: ${rule}`;

/** @param {string} unit of its cost */
export const refusalFacts = (refusal, unit) =>
  facts([
    ["When", `${moment(refusal.time)} (${ago(refusal.time)})`],
    ["Filter", refusal.filter],
    ["Rule", refusal.rule],
    ["Plan", refusal.plan],
    ["Cost", refusal.cost !== null && amount(refusal.cost, unit)],
    ["Status", refusal.shadow ? "let through, in shadow" : String(refusal.status)],
    ["Route", link("route", { id: refusal.route }, refusal.route)],
    ["Counted as", [refusal.name, " · ", keyLink(refusal)]],
    ["User", refusal.user && link("customer", { id: refusal.user }, code(refusal.user))],
  ]);
