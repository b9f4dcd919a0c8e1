package dev.sluice.bench;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;

/** The command line. */
record Options(List<Suite> suites, int rounds, Duration span, Duration warmUp, int idleKeys) {
  private static final int ROUNDS = 3;
  private static final int SECONDS = 3;
  private static final int WARM_UP_SECONDS = 90;
  private static final int IDLE_KEYS = 100_000;

  static String usage(List<Suite> known) {
    return """
    usage: scripts/bench [SUITE...] [OPTION...]
      SUITE          %s (default: all)
      --rounds N     times that each case is measured (default: %d)
      --seconds N    length of one measurement (default: %d)
      --warm-up N    seconds of load before the first (default: %d)
      --idle-keys N  keys that Redis memory is measured over (default: %d)
    """
        .formatted(
            known.stream().map(Suite::name).collect(joining(", ")),
            ROUNDS,
            SECONDS,
            WARM_UP_SECONDS,
            IDLE_KEYS);
  }

  /** Reads the arguments, or throws an {@link IllegalArgumentException} that names the bad one. */
  static Options parse(List<String> args, List<Suite> known) {
    var named = new LinkedHashSet<Suite>();
    int rounds = ROUNDS;
    int seconds = SECONDS;
    int warmUp = WARM_UP_SECONDS;
    int idleKeys = IDLE_KEYS;
    for (Iterator<String> rest = args.iterator(); rest.hasNext(); ) {
      String arg = rest.next();
      switch (arg) {
        case "--rounds" -> rounds = number(arg, rest, 1);
        case "--seconds" -> seconds = number(arg, rest, 1);
        case "--warm-up" -> warmUp = number(arg, rest, 0);
        case "--idle-keys" -> idleKeys = number(arg, rest, 1);
        default -> named.add(suite(arg, known));
      }
    }
    return new Options(
        named.isEmpty() ? known : List.copyOf(named),
        rounds,
        Duration.ofSeconds(seconds),
        Duration.ofSeconds(warmUp),
        idleKeys);
  }

  private static int number(String option, Iterator<String> rest, int least) {
    String text = rest.hasNext() ? rest.next() : "";
    if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least) {
      throw new IllegalArgumentException(
          "%s needs a whole number, %d or more, not '%s'".formatted(option, least, text));
    }
    return Integer.parseInt(text);
  }

  private static Suite suite(String name, List<Suite> known) {
    return known.stream()
        .filter(suite -> suite.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("no suite or option '" + name + "'"));
  }
}
