package dev.sluice.chaos;

import static dev.sluice.chaos.Clock.SECOND;

import dev.sluice.chaos.Event.InjectedFault;
import dev.sluice.chaos.Event.ResourceUsage;
import dev.sluice.chaos.checks.Check;
import dev.sluice.chaos.checks.CheckResult;
import dev.sluice.chaos.checks.HealthChecks;
import dev.sluice.chaos.checks.JobChecks;
import dev.sluice.chaos.checks.UsageChecks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.EnumSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** The phases of a run: warm-up, rounds of faults under traffic, and settling. */
final class Run {
  /** Far longer than the latest job's delay and a lease, and than an unused link is kept. */
  private static final long SETTLE_MICROS = 30 * SECOND;

  private final Rig rig;
  private final EventLog events;
  private final ResourceProbe probe;
  private final SplittableRandom random;

  private Run(Rig rig, long seed, Path folder) {
    this.rig = rig;
    this.events = rig.events();
    this.probe = new ResourceProbe(rig.gateways(), rig.upstream(), folder);
    this.random = new SplittableRandom(seed);
  }

  /** Leaves the history and the gateways' logs in the folder, even if the run fails. */
  static History record(Path jar, Options options, Path folder) throws IOException {
    logStep("Starting");
    EventLog events = new EventLog();
    try (Rig rig = Rig.start(jar, events)) {
      try {
        new Run(rig, options.seed(), folder).execute(options.seconds() * SECOND);
      } finally {
        Files.write(
            folder.resolve("history.txt"),
            events.history().all(Event.class).map(Event::toString).toList());
        for (int i = 0; i < Rig.GATEWAYS; i++) {
          Files.writeString(folder.resolve("gateway-" + i + ".log"), rig.gateways().get(i).log());
        }
      }
    }
    return events.history();
  }

  @SuppressWarnings("try") // The monitor and the traffic run for as long as they are open.
  private void execute(long length) {
    List<ResourceUsage> first;
    Consumers consumers;
    long trafficEnd;
    try (Monitor monitor = new Monitor(rig)) {
      rig.expectOfEachGateway("first samples", sample -> true);
      consumers = new Consumers(rig.gateways().get(0));
      try (Traffic traffic = new Traffic(rig, consumers, random.split())) {
        logStep("Warming up");
        long end = Clock.now() + length;
        rig.expectRecovery("at the start");
        first =
            IntStream.range(0, Rig.GATEWAYS).mapToObj(index -> probe.take(index, "warm")).toList();
        first.forEach(events::add);
        injectUntil(end, traffic);
        awaitEvidence();
      }
      trafficEnd = Clock.now();
      logStep("Settling");
      Clock.within(
          SETTLE_MICROS, () -> JobChecks.delivered(events.history()).violations().isEmpty());
      rig.expectOfEachGateway("last samples", sample -> true);
    }
    long deadline = Clock.now() + SETTLE_MICROS;
    first.forEach(usage -> measureAtRest(usage, deadline));
    Clock.sleep(trafficEnd + UsageChecks.MAX_DELAY_MICROS - Clock.now());
    consumers.readUsage().forEach(events::add);
  }

  /** A round injects every fault once. The first round is completed, however long it takes. */
  private void injectUntil(long end, Traffic traffic) {
    FaultInjector faults = new FaultInjector(rig, traffic, random.split());
    for (int round = 0; round == 0 || Clock.now() < end; round++) {
      for (Fault fault : faults.shuffled(List.of(Fault.values()))) {
        if (events.hasUnmetExpectation() || (round > 0 && Clock.now() > end)) {
          return;
        }
        logStep(fault.toString());
        long injectedAt = Clock.now();
        faults.inject(fault);
        Interval duration = Interval.since(injectedAt);
        rig.expectRecovery("after " + fault);
        events.add(new InjectedFault(duration, fault, Clock.now() - duration.to()));
      }
    }
  }

  /** A slow machine needs longer to give every check enough evidence. */
  private void awaitEvidence() {
    long deadline = Clock.now() + 120 * SECOND;
    while (Clock.now() < deadline && !hasEvidence(events.history())) {
      Clock.sleep(3 * SECOND);
    }
  }

  private static boolean hasEvidence(History history) {
    return EnumSet.complementOf(EnumSet.of(Check.LEAKS, Check.USAGE)).stream()
        .allMatch(
            check -> {
              CheckResult result = check.evaluate(history);
              return result.evidence() >= check.minEvidence || !result.violations().isEmpty();
            });
  }

  /** What is released a little later is no leak. */
  private void measureAtRest(ResourceUsage first, long deadline) {
    ResourceUsage last = probe.take(first.gateway(), "rest");
    while (Clock.now() < deadline && HealthChecks.leaks(first, last).findAny().isPresent()) {
      Clock.sleep(2 * SECOND);
      last = probe.take(first.gateway(), "rest");
    }
    events.add(last);
  }

  private static void logStep(String step) {
    System.err.println(
        DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.now(ZoneOffset.UTC).withNano(0))
            + " "
            + step);
  }
}
