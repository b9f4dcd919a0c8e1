package dev.sluice.internal.llm;

import dev.sluice.core.ratelimit.Limit;

/**
 * What an LLM request may use, in tokens.
 *
 * <pre>most = input + outputs × (capped ? cap : max(cap, defaultOutput))</pre>
 *
 * @param cap the largest output cap that the request names, or 0
 * @param capped whether the provider is sure to apply a cap
 * @param outputs how many it asks for; 0 for embeddings
 */
public record Estimate(long input, long cap, boolean capped, long outputs) {

  /** What to reserve. */
  public long most(long defaultOutput) {
    return withOutputOf(capped ? cap : Math.max(cap, defaultOutput));
  }

  /** What must be left for the request to pass. */
  public long least() {
    return withOutputOf(Math.max(cap, 1));
  }

  private long withOutputOf(long tokens) {
    return (long)
        Math.max(1, Math.min(input + (double) outputs * tokens, (double) Limit.MAX_TOKENS));
  }

  /** Tells a client whose request is too large for a limit what it needs, and what to change. */
  public String advice() {
    return cap == 0 || outputs == 0
        ? "The request's input is about " + input + " tokens. Shorten it."
        : "The request reserves about "
            + input
            + " tokens for its input and "
            + (outputs == 1 ? "" : outputs + " times ")
            + cap
            + " for its output. Lower its output cap (max_tokens or the like), or shorten its"
            + " input.";
  }
}
