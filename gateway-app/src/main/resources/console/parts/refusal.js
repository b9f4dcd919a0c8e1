// A refusal as the gateway recorded it.

import { ago, amount, moment, secondsSince } from "../lib/format.js";
import { code, empty, facts, keyLink, link } from "../ui/cells.js";

/** For an hour after a refusal, nobody is shown as fine, whatever they have left. */
export const isRecent = (refusal) => refusal !== null && secondsSince(refusal.time) < 3_600;

/** A limit, or the first of the sentences that the client was sent. */
export const briefRule = ({ rule }) => rule.split(/\.(?: |$)/)[0];

/** Such as "RateLimit: 5/day". */
export const ruleOf = (refusal) => `${refusal.filter}: ${briefRule(refusal)}`;

export const refusalDetails = (refusal, catalog) =>
  refusal ? factsOf(refusal, catalog.unitOf(refusal.name)) : empty("No refusal in the last 7 days");

const factsOf = (refusal, unit) =>
  facts([
    ["When", `${moment(refusal.time)} (${ago(refusal.time)})`],
    ["Filter", refusal.filter],
    ["Rule", refusal.rule],
    ["Plan", refusal.plan ?? (refusal.filter === "RateLimit" && "default limits")],
    ["Cost", refusal.cost !== null && amount(refusal.cost, unit)],
    ["Status", refusal.shadow ? "let through, in shadow" : String(refusal.status)],
    ["Route", link("route", { id: refusal.route }, refusal.route)],
    ["Counted as", [refusal.name, " · ", keyLink(refusal)]],
    ["User", refusal.user && link("customer", { id: refusal.user }, code(refusal.user))],
  ]);
