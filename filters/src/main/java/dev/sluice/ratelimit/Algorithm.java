package dev.sluice.ratelimit;

import dev.sluice.config.ConfigurationMistake;
import dev.sluice.config.Spelling;
import java.util.Map;

/** A way to count. Each has a twin in Lua, named in take.lua, that gives the same answers. */
sealed interface Algorithm permits TokenBucket {

  static Algorithm named(String name) {
    Map<String, Algorithm> all = Map.of("token-bucket", TokenBucket.INSTANCE);
    return Spelling.find(name, all.keySet())
        .map(all::get)
        .orElseThrow(() -> ConfigurationMistake.unknown("algorithm", name, all.keySet()));
  }

  /** From 0 to 3. It is stored. */
  int code();

  /** Lets time pass for a count. */
  void advance(Count count, Limit limit, long now);

  /** Makes up for what a count lost because it learns only now that leased tokens were spent. */
  void credit(Count count, Limit limit, long spent, long since);

  /** The lease that a busy key may have even when few tokens are left. */
  long batch(Limit limit);

  /** How long until so many tokens can be had, if nobody takes any. */
  long timeUntil(Count count, Limit limit, long tokens, long now);

  /** The same, worked out on a gateway from the store's answer, and as of that answer. */
  long timeUntil(Standing standing, Limit limit, long tokens);

  /** How long until the limit is whole again, given what a gateway has not spent of its lease. */
  long fullIn(Standing standing, Limit limit, long unspent, long elapsed);
}
