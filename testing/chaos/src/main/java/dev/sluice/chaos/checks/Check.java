package dev.sluice.chaos.checks;

import dev.sluice.chaos.History;
import dev.sluice.chaos.Rig;
import java.util.function.Function;

/**
 * The checked properties. One holds if the history has no violation of it, and enough evidence for
 * it.
 */
public enum Check {
  RATE(
      "no rate limit exceeded through Redis",
      "admissions of the rarest algorithm",
      50,
      RateChecks::exact),
  RATE_IN_OUTAGE(
      "at most a share each without Redis",
      "admissions of the rarest algorithm",
      5,
      RateChecks::bounded),
  SLOTS("no slot too many outside an outage", "requests", 50, SlotChecks::exact),
  SLOTS_IN_OUTAGE("at most a share of slots each inside one", "requests", 20, SlotChecks::bounded),
  ONE_HOLDER(
      "one holder of a lock, with rising tokens",
      "grants of the rarer mode",
      50,
      LockChecks::oneHolder),
  FENCED_WRITES(
      "no lost update at a fenced resource",
      "writes of the rarer mode",
      50,
      LockChecks::noLostUpdate),
  IDEMPOTENCY(
      "no idempotency key run twice",
      "keys that were run and replayed",
      50,
      OnceChecks::idempotency),
  CODES("no code used twice", "codes that were used and then refused", 50, OnceChecks::codes),
  JOBS("no accepted job lost or early", "jobs", 50, JobChecks::delivered),
  REFUSALS(
      "nothing refused with 503 took effect", "calls that got 503", 20, RefusalChecks::noEffect),
  CACHE(
      "no stale page outside an outage",
      "hits on pages that had changed",
      20,
      CacheChecks::invalidated),
  CACHE_IN_OUTAGE("no page older than its lifetime", "hits", 50, CacheChecks::expired),
  USAGE("usage is what the upstream saw", "calls that had to count", 100, UsageChecks::exact),
  OWN_RESPONSE(
      "no response to another request",
      "responses of a misbehaving upstream",
      50,
      ResponseChecks::ownResponse),
  ANSWERS("no request hanging, and no 500", "calls", 1_000, HealthChecks::answered),
  RECOVERY("everything works again after each fault", "conditions", 10, HealthChecks::recovered),
  LEAKS("no leak of heap, buffers or connections", "gateways", Rig.GATEWAYS, HealthChecks::noLeak);

  public final String property;
  public final String unit;
  public final long minEvidence;

  @SuppressWarnings("ImmutableEnumChecker") // The functions are pure.
  private final Function<History, CheckResult> evaluate;

  Check(String property, String unit, long minEvidence, Function<History, CheckResult> evaluate) {
    this.property = property;
    this.unit = unit;
    this.minEvidence = minEvidence;
    this.evaluate = evaluate;
  }

  public CheckResult evaluate(History history) {
    return evaluate.apply(history);
  }

  public boolean passes(CheckResult result) {
    return result.violations().isEmpty() && result.evidence() >= minEvidence;
  }
}
