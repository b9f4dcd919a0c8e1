package dev.sluice.bench.harness;

import static java.util.stream.Collectors.joining;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;

/** The command line. Each suite has its own schedule, and an option overrides that of all. */
public record Options(
    List<Suite> suites,
    Optional<Integer> rounds,
    Optional<Duration> span,
    Optional<Duration> warmUp,
    int idleKeys,
    int keys,
    Optional<Pattern> only,
    Optional<Pattern> jfr,
    Optional<Path> baseline) {
  private static final int KEYS = 1_000_000;
  private static final int IDLE_KEYS = 100_000;

  public static String usage(List<Suite> known) {
    return """
    usage: scripts/bench [SUITE...] [OPTION...]
      SUITE          %s (default: all)
      --rounds N     times that each case is measured (%s)
      --seconds N    length of one measurement (%s)
      --warm-up N    seconds of load before the first (%s)
      --idle-keys N  keys that Redis memory is measured over (default: %d)
      --keys N       the larger load of the keys suite (default: %d)
      --only REGEX   run just the cases of everyday, limits, keys or scale that it is found in: 'flood, (Sluice|stock)'
      --jfr REGEX    afterwards run such cases again under JFR, into testing/bench/target/CASE.jfr
      --baseline JAR an earlier sluice.jar, for the everyday suite to compare with
    """
        .formatted(
            known.stream().map(Suite::name).collect(joining(", ")),
            defaults(known, Schedule::rounds),
            defaults(known, schedule -> schedule.span().toSeconds()),
            defaults(known, schedule -> schedule.warmUp().toSeconds()),
            IDLE_KEYS,
            KEYS);
  }

  private static String defaults(List<Suite> known, ToLongFunction<Schedule> setting) {
    return known.stream()
        .map(suite -> suite.name() + ": " + setting.applyAsLong(suite.schedule()))
        .collect(joining(", "));
  }

  /** Reads the arguments, or throws an {@link IllegalArgumentException} that names the bad one. */
  public static Options parse(List<String> args, List<Suite> known) {
    var named = new LinkedHashSet<Suite>();
    Optional<Integer> rounds = Optional.empty();
    Optional<Duration> span = Optional.empty();
    Optional<Duration> warmUp = Optional.empty();
    int idleKeys = IDLE_KEYS;
    int keys = KEYS;
    Optional<Pattern> only = Optional.empty();
    Optional<Pattern> jfr = Optional.empty();
    Optional<Path> baseline = Optional.empty();
    for (Iterator<String> rest = args.iterator(); rest.hasNext(); ) {
      String arg = rest.next();
      switch (arg) {
        case "--rounds" -> rounds = Optional.of(number(arg, rest, 1));
        case "--seconds" -> span = Optional.of(Duration.ofSeconds(number(arg, rest, 1)));
        case "--warm-up" -> warmUp = Optional.of(Duration.ofSeconds(number(arg, rest, 0)));
        case "--idle-keys" -> idleKeys = number(arg, rest, 1);
        case "--keys" -> keys = number(arg, rest, 10);
        case "--only" -> only = Optional.of(pattern(arg, rest));
        case "--jfr" -> jfr = Optional.of(pattern(arg, rest));
        case "--baseline" -> baseline = Optional.of(file(arg, rest));
        default -> named.add(suite(arg, known));
      }
    }
    List<Suite> suites = named.isEmpty() ? known : List.copyOf(named);
    var options = new Options(suites, rounds, span, warmUp, idleKeys, keys, only, jfr, baseline);
    options.requireMatches();
    return options;
  }

  private void requireMatches() {
    List<String> running = new ArrayList<>();
    for (Suite suite : suites) {
      List<String> parts = suite.parts(this);
      if (only.isPresent() && parts.stream().noneMatch(this::runs)) {
        throw noMatch("--only", "of " + suite.name(), parts);
      }
      parts.stream().filter(this::runs).forEach(running::add);
    }
    if (jfr.isPresent() && running.stream().noneMatch(jfr.get().asPredicate())) {
      throw noMatch("--jfr", "of this run", running);
    }
  }

  private static IllegalArgumentException noMatch(String option, String whose, List<String> cases) {
    return new IllegalArgumentException(
        "%s finds no case %s. %s"
            .formatted(
                option,
                whose,
                cases.isEmpty()
                    ? "Name just suites that it applies to."
                    : "There are:\n  " + String.join("\n  ", cases)));
  }

  public boolean runs(String caseName) {
    return only.isEmpty() || only.get().matcher(caseName).find();
  }

  public List<Case> chosen(List<Case> cases) {
    return cases.stream().filter(one -> runs(one.name())).toList();
  }

  public boolean profiles(Case one) {
    return runs(one.name()) && jfr.isPresent() && jfr.get().matcher(one.name()).find();
  }

  public Schedule schedule(Suite suite) {
    Schedule own = suite.schedule();
    return new Schedule(
        rounds.orElse(own.rounds()), span.orElse(own.span()), warmUp.orElse(own.warmUp()));
  }

  /** Suites on one gateway share one warm-up: the longest that any of them needs. */
  public Duration warmUp(List<? extends Suite> sharing) {
    return sharing.stream()
        .map(suite -> schedule(suite).warmUp())
        .max(Duration::compareTo)
        .orElse(Duration.ZERO);
  }

  public <S extends Suite> List<S> suites(Class<S> kind) {
    return suites.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  private static int number(String option, Iterator<String> rest, int min) {
    String text = rest.hasNext() ? rest.next() : "";
    if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < min) {
      throw new IllegalArgumentException(
          "%s needs a whole number, %d or more, not '%s'".formatted(option, min, text));
    }
    return Integer.parseInt(text);
  }

  private static Path file(String option, Iterator<String> rest) {
    Path file = Path.of(rest.hasNext() ? rest.next() : "").toAbsolutePath();
    if (!Files.isRegularFile(file)) {
      throw new IllegalArgumentException("%s needs a file, and %s is none".formatted(option, file));
    }
    return file;
  }

  private static Pattern pattern(String option, Iterator<String> rest) {
    if (!rest.hasNext()) {
      throw new IllegalArgumentException(option + " needs a regular expression");
    }
    return Pattern.compile(rest.next(), Pattern.CASE_INSENSITIVE);
  }

  private static Suite suite(String name, List<Suite> known) {
    return known.stream()
        .filter(suite -> suite.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("no suite or option '" + name + "'"));
  }
}
