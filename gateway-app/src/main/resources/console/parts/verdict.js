// Says in words whether a key is being refused, and why.

import { ago, amount, duration } from "../lib/format.js";
import { briefRule, isRecent } from "./refusal.js";

const verdict = (tone, headline, reason) => ({ tone, headline, reason });

/**
 * @param {object} key the answer of `limits/NAME`, or of `activity/NAME`, which has no counts
 * @returns {{tone: string, headline: string, reason: string}}
 */
export function verdictOf(key) {
  const enforced = (key.limits ?? []).filter(
    ({ applies, shadow }) => applies && !shadow && !key.shadow,
  );
  const [tightest] = enforced.toSorted((a, b) => a.remaining - b.remaining || b.fullIn - a.fullIn);
  return (
    (tightest && refusedNow(key, enforced, tightest)) ??
    refusedRecently(key, tightest) ??
    notRefused(key, tightest)
  );
}

function refusedNow(key, enforced, tightest) {
  if (key.bannedFor > 0) {
    const reason = `It was refused too often, and is shut out for ${duration(key.bannedFor)} more. A reset lifts the ban.`;
    return verdict("bad", "Banned", reason);
  }
  // The default limits say nothing about a key that may be on a plan.
  if (isPlanUnknown(key)) return null;
  const block = enforced.find(({ limit }) => limit.startsWith("0/"));
  if (block) return verdict("bad", "Blocked", `${describe(key, block)} admits nothing.`);

  const { remaining, leased, fullIn, unit } = tightest;
  if (remaining === 0 && leased > 0) {
    const reason = `${describe(key, tightest)} has only the ${amount(leased, unit)} leased to gateways left.`;
    return verdict("warn", "At its limit", reason);
  }
  if (remaining === 0) {
    const reason = `${describe(key, tightest)} is used up, and is full again in ${duration(fullIn)}.`;
    return verdict("bad", "Being limited", reason);
  }
  return null;
}

function refusedRecently(key, tightest) {
  const last = key.lastRefusal;
  if (!isRecent(last)) return null;
  const own = isOwn(last, key);
  const rule = own && key.limits?.find(({ applies, limit }) => applies && limit === last.rule);
  const cause = `${last.filter}${own ? "" : ` ${last.name}`} refused it (${briefRule(last)}).`;
  if (rule && last.cost > rule.remaining) {
    const reason = `${cause} The request cost ${amount(last.cost, rule.unit)}. ${leftOf(key, rule)}`;
    return verdict("bad", `Refused ${ago(last.time)}`, reason);
  }
  return verdict(
    "warn",
    `Refused ${ago(last.time)}`,
    tightest ? `${cause} ${leftOf(key, tightest)}` : cause,
  );
}

function notRefused(key, tightest) {
  if (key.seen === null) {
    return verdict("warn", "Not known", "Redis does not answer for this key's refusals.");
  }
  if (!key.seen) {
    const reason =
      "No count, refusal or ranking has a trace of this key under this name. Check its spelling.";
    return verdict("muted", "Never seen", reason);
  }
  if (key.shadow) {
    const last = key.lastShadowRefusal;
    const would = last ? ` Its limit of ${last.rule} would have refused it ${ago(last.time)}.` : "";
    return verdict("muted", "Not enforced", `This limit is in shadow, and refuses nobody.${would}`);
  }
  if (tightest && !isPlanUnknown(key))
    return verdict("good", "Within its limits", leftOf(key, tightest));
  const advice = tightest ? " If it is on a plan, choose that below to see what it has left." : "";
  return verdict(
    "muted",
    "Not refused lately",
    `No filter has refused it in the last hour.${advice}`,
  );
}

const isOwn = (refusal, { name, id }) => refusal?.id === id && refusal.name === name;

/** A JWT or a header may give a key its plan. A refusal records it, or that there was none. */
export const isPlanUnknown = (key) =>
  !key.planFrom &&
  !key.overridden &&
  !isOwn(key.lastRefusal, key) &&
  key.limits.some(({ plan }) => plan);

function describe({ overridden }, { limit, plan }) {
  if (overridden) return `The override of ${limit}`;
  return `The limit of ${limit}${plan ? ` on the plan ${plan}` : ""}`;
}

const leftOf = (key, row) => `${describe(key, row)} has ${amount(row.remaining, row.unit)} left.`;
