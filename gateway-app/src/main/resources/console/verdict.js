import { count, duration } from "./format.js";

/** Says in words whether a key is being limited, and why. */
export function verdictOf({ remaining, bannedFor, overridden, limits }) {
  const applying = limits.filter(({ applies }) => applies);
  const kind = overridden ? "override" : "limit";
  const verdict = (tone, headline, reason) => ({ tone, headline, reason });

  if (bannedFor > 0) {
    const reason = `It was refused too often, and is shut out for ${duration(bannedFor)} more. A reset lifts the ban.`;
    return verdict("bad", "Banned", reason);
  }
  if (applying.length === 0) {
    return verdict("good", "Not limited", "No limit applies to it.");
  }
  const block = applying.find(({ limit }) => limit.startsWith("0/"));
  if (block) {
    return verdict("bad", "Blocked", `The ${kind} of ${block.limit} admits nothing.`);
  }

  const [tightest] = applying.toSorted((a, b) => a.remaining - b.remaining || b.fullIn - a.fullIn);
  const subject = `${kind} of ${tightest.limit}`;
  if (remaining > 0) {
    return verdict("good", "Within its limits", `The ${subject} has ${count(remaining)} left.`);
  }
  if (tightest.leased > 0) {
    const reason = `All that may be left of the ${subject} is the ${count(tightest.leased)} leased to gateways.`;
    return verdict("warn", "At its limit", reason);
  }
  return verdict(
    "bad",
    "Being limited",
    `The ${subject} is used up, and is full again in ${duration(tightest.fullIn)}.`,
  );
}
