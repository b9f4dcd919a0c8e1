package dev.sluice.chaos.checks;

import static dev.sluice.chaos.Clock.MILLISECOND;
import static dev.sluice.chaos.Clock.SECOND;

import dev.sluice.chaos.Event.Call;
import dev.sluice.chaos.Event.DataLoss;
import dev.sluice.chaos.Event.Sample;
import dev.sluice.chaos.History;
import dev.sluice.chaos.Interval;
import dev.sluice.chaos.Route;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * When a guarantee was relaxed. This follows from the gateways' samples, and not from the schedule
 * of faults: a fault that does not degrade them relaxes nothing, and a machine that stalls is an
 * outage like any other.
 */
final class Outages {
  /** In a longer gap, a degradation or a change of the fleet's size could go unseen. */
  private static final long MAX_SAMPLE_GAP_MICROS = 800 * MILLISECOND;

  /** A gateway can be redirected to a new master before it lists it. */
  private static final long BEFORE_FAILOVER_MICROS = 2 * SECOND;

  /** Tokens that the old master leased are spent for so long. */
  private static final long AFTER_FAILOVER_MICROS = 5 * SECOND;

  /** A gateway that is healthy so long after a refusal has taken back what that may have done. */
  private static final long CLEAN_UP_MICROS = 3 * SECOND;

  /** What lies between two samples of a gateway. */
  record Gap(Sample before, Sample after) {
    Interval interval() {
      return new Interval(before.interval().from(), after.interval().to());
    }

    /** Whether it may have decided a rate limit of the route without Redis. */
    boolean fellBack(Route route) {
      return restarted()
          || !before
              .fallbacks()
              .getOrDefault(route, 0L)
              .equals(after.fallbacks().getOrDefault(route, 0L));
    }

    /** Whether any of its calls to Redis may have failed. */
    boolean degraded() {
      return isUnobserved() || before.degraded() || after.degraded();
    }

    private boolean isHealthyAfter(long moment) {
      return !degraded() && interval().from() >= moment;
    }

    private int smallestFleet() {
      return isUnobserved() ? 1 : Math.min(before.fleet(), after.fleet());
    }

    private boolean isUnobserved() {
      return restarted() || interval().length() > MAX_SAMPLE_GAP_MICROS;
    }

    private boolean restarted() {
      return before.process() != after.process();
    }
  }

  private record Failover(String promoted, Interval interval) {}

  /** For each gateway, by their ends. */
  private final Map<Integer, NavigableMap<Long, Gap>> gaps = new HashMap<>();

  private final List<Failover> failovers = new ArrayList<>();

  private final List<Interval> losses;

  Outages(History history) {
    losses = history.all(DataLoss.class).map(DataLoss::interval).toList();
    Map<Integer, Sample> latest = new HashMap<>();
    for (Sample sample : history.all(Sample.class).toList()) {
      Sample before = latest.put(sample.gateway(), sample);
      if (before != null) {
        add(new Gap(before, sample));
      }
    }
  }

  private void add(Gap gap) {
    gaps.computeIfAbsent(gap.after.gateway(), same -> new TreeMap<>())
        .put(gap.interval().to(), gap);
    Interval interval = gap.interval().widened(BEFORE_FAILOVER_MICROS, AFTER_FAILOVER_MICROS);
    gap.after.masters().stream()
        .filter(master -> !gap.before.masters().contains(master))
        .forEach(master -> failovers.add(new Failover(master, interval)));
  }

  Stream<Gap> gaps(int gateway, Interval interval) {
    // The view's own stream would first count its entries, which makes a long run's checks
    // quadratic.
    Iterator<Gap> later =
        gaps.getOrDefault(gateway, new TreeMap<>()).tailMap(interval.from()).values().iterator();
    return StreamSupport.stream(
            Spliterators.spliteratorUnknownSize(later, Spliterator.ORDERED), false)
        .takeWhile(gap -> gap.interval().touches(interval));
  }

  /** How many times a gateway answered a poll that both began and ended in the interval. */
  long answeredSamples(int gateway, Interval interval) {
    return gaps(gateway, interval)
        .map(gap -> gap.after.interval())
        .filter(sample -> interval.from() <= sample.from() && sample.to() <= interval.to())
        .count();
  }

  /**
   * How many masters took over or restarted in the interval. Each may lack the latest writes that
   * did not wait for a replica.
   */
  long failovers(Interval interval) {
    long restarts =
        losses.stream()
            .filter(loss -> loss.widened(0, AFTER_FAILOVER_MICROS).touches(interval))
            .count();
    return restarts
        + failovers.stream()
            .filter(failover -> failover.interval.touches(interval))
            .map(Failover::promoted)
            .distinct()
            .count();
  }

  /** Whether a restart may have lost a write of the interval, even one that a replica had. */
  boolean mayHaveLost(Interval interval) {
    return losses.stream().anyMatch(interval::touches);
  }

  /**
   * Whether a fault may have lost what a call's gateway writes to Redis up to so long afterwards,
   * or once it is healthy again.
   */
  boolean mayHaveLostBuffered(Call call, long delayMicros) {
    long from = call.interval().from();
    Optional<Gap> writtenOrKilled =
        gaps(call.gateway(), new Interval(from, Long.MAX_VALUE))
            .filter(
                gap -> gap.restarted() || gap.isHealthyAfter(call.interval().to() + delayMicros))
            .findFirst();
    long to = writtenOrKilled.map(gap -> gap.interval().to()).orElse(Long.MAX_VALUE);
    return writtenOrKilled.filter(Gap::restarted).isPresent()
        || mayHaveLost(new Interval(from, to));
  }

  /** When a call's gateway had surely cleaned up after it; never, if it was killed first. */
  long cleanedUpAt(Call call) {
    return gaps(call.gateway(), new Interval(call.interval().from(), Long.MAX_VALUE))
        .takeWhile(gap -> !gap.restarted())
        .filter(gap -> gap.isHealthyAfter(call.interval().to() + CLEAN_UP_MICROS))
        .mapToLong(gap -> gap.interval().to())
        .findFirst()
        .orElse(Long.MAX_VALUE);
  }

  /** For each process that was in fallback in the interval, the smallest fleet size that it saw. */
  Collection<Integer> fleetSizesInFallback(Interval interval, Predicate<Gap> inFallback) {
    Map<Long, Integer> fleets = new HashMap<>();
    for (int gateway : gaps.keySet()) {
      for (Gap gap : gaps(gateway, interval).filter(inFallback).toList()) {
        fleets.merge(gap.before.process(), gap.smallestFleet(), Math::min);
        fleets.merge(gap.after.process(), gap.smallestFleet(), Math::min);
      }
    }
    return fleets.values();
  }

  /** One gateway's part of an amount, rounded up. */
  static long share(long amount, int fleet) {
    return (amount + fleet - 1) / fleet;
  }
}
