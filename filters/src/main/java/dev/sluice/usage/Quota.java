package dev.sluice.usage;

import dev.sluice.config.ConfigurationMistake;
import dev.sluice.store.StoreUnavailable;
import reactor.core.publisher.Mono;

/** Limits as RateLimit counts them, over all gateways, for another filter's use. */
public interface Quota {
  /** Takes one token of each limit, or of none. Fails with {@link StoreUnavailable}. */
  Mono<Verdict> take(String id);

  /** Reads limits as RateLimit does, or throws {@link ConfigurationMistake}. */
  interface Reader {
    Quota read(String limits);
  }

  /** What came of asking. */
  sealed interface Verdict {}

  /** The tokens are taken, until {@code refund} is run. */
  record Granted(Runnable refund) implements Verdict {}

  /** {@code retryAfter} is in seconds, and 0 if waiting does not help. */
  record Refused(long retryAfter) implements Verdict {}
}
