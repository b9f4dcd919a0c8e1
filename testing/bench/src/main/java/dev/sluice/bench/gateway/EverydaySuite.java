package dev.sluice.bench.gateway;

import static dev.sluice.bench.gateway.Contenders.SLUICE;
import static dev.sluice.bench.report.NumberFormats.withRange;

import dev.sluice.bench.harness.Case;
import dev.sluice.bench.harness.Environment;
import dev.sluice.bench.harness.Gateway;
import dev.sluice.bench.harness.GatewayConfig;
import dev.sluice.bench.harness.NginxProxy;
import dev.sluice.bench.harness.Options;
import dev.sluice.bench.harness.Sample;
import dev.sluice.bench.harness.Schedule;
import dev.sluice.bench.harness.StandaloneSuite;
import dev.sluice.bench.harness.Testbed;
import dev.sluice.bench.report.Report;
import dev.sluice.bench.report.Results;
import dev.sluice.bench.report.Table;
import dev.sluice.bench.tools.Workspace;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Sluice beside a stock gateway and nginx, in the cases that most deployments have. The stock
 * limiter has its own process, because inside Sluice's jar it would use Sluice's routing filter.
 */
public final class EverydaySuite implements StandaloneSuite {
  private static final EverydayCases OURS = new EverydayCases(SLUICE);
  private static final EverydayCases STOCK = new EverydayCases(EverydayCases.STOCK);
  private static final EverydayCases BASELINE = new EverydayCases("baseline");

  private static final List<Case> LEASING =
      Stream.concat(OURS.manyKeys().stream(), BASELINE.manyKeys().stream()).toList();

  /** Sluice's requests a second in one case must be so many times those of another. */
  private record Target(Case ours, Case other, double times) {}

  private final TokenIssuer issuer = new TokenIssuer();
  private final List<Target> targets =
      List.of(
          new Target(OURS.lock(), STOCK.noFilter(), 0.9),
          new Target(OURS.noFilter(), STOCK.noFilter(), 1),
          againstStock(EverydayCases::hotKey, 2.5),
          new Target(OURS.bearerToken(issuer.tokenFor("ann")), OURS.hotKey(), 0.85),
          new Target(OURS.hotKey(), OURS.hotKey().on(NginxProxy.OPEN), 0.4),
          againstStock(EverydayCases::flood, 3.5),
          new Target(OURS.flood(), OURS.flood().on(NginxProxy.SHUT), 0.5),
          againstStock(EverydayCases::post, 2),
          againstStock(EverydayCases::manyRoutes, 3),
          againstStock(EverydayCases::zipfUsers, 2.3),
          againstStock(EverydayCases::evenKeys, 2),
          againstStock(EverydayCases::rareKeys, 2));

  private static Target againstStock(Function<EverydayCases, Case> scenario, double times) {
    return new Target(scenario.apply(OURS), scenario.apply(STOCK), times);
  }

  @Override
  public String name() {
    return "everyday";
  }

  /** The warm-up is that of each process. */
  @Override
  public Schedule schedule() {
    return new Schedule(3, Duration.ofSeconds(3), Duration.ofSeconds(60));
  }

  @Override
  public List<String> parts(Options options) {
    return cases(options).stream().map(Case::name).toList();
  }

  /**
   * Cases that a target compares are neighbours, and so meet much the same noise. Those that leave
   * leases behind come last, so that the wait for their return is seldom needed.
   */
  private List<Case> cases(Options options) {
    Stream<Case> compared =
        targets.stream().flatMap(target -> Stream.of(target.other, target.ours));
    Stream<Case> earlier = options.baseline().stream().flatMap(jar -> BASELINE.common().stream());
    return Stream.concat(compared, earlier)
        .distinct()
        .sorted(Comparator.comparing(LEASING::contains))
        .toList();
  }

  @Override
  public void run(Workspace workspace, Options options, Report report)
      throws IOException, InterruptedException {
    var contenders = new Contenders(workspace, options);
    contenders.expectLeasesFrom(LEASING);
    List<Case> cases = options.chosen(cases(options));
    List<Case> stock = only(STOCK, cases);
    List<Case> earlier = only(BASELINE, cases);
    List<Case> ours =
        cases.stream().filter(one -> !stock.contains(one) && !earlier.contains(one)).toList();
    if (!stock.isEmpty()) {
      contenders.assign(stock, Gateway.startStock(workspace, configOf(STOCK, stock, contenders)));
    }
    if (!earlier.isEmpty()) {
      GatewayConfig config =
          configOf(BASELINE, earlier, contenders).with("sluice.redis.prefix", "baseline");
      Path jar = options.baseline().orElseThrow();
      contenders.assign(earlier, Gateway.startJar(workspace, "baseline", jar, config, options));
    }
    GatewayConfig config = issuer.trustedBy(configOf(OURS, ours, contenders), workspace);
    Testbed sluice = contenders.startSluice(SLUICE, config, ours);
    report.table("Everyday: set-up", Environment.describe(workspace, sluice, List.of(this)));

    Results<Case, Sample> results = contenders.run(cases, options.schedule(this));
    report.table("Everyday: speed", Sample.table(results));
    for (Target target : targets) {
      if (cases.contains(target.ours) && cases.contains(target.other)) {
        report.atLeast(
            target.times,
            target.ours.scenario() + ": req/s against " + target.other.name(),
            results.ratioByRound(target.ours, target.other, Sample::requestsPerSecond));
      }
    }
    if (!earlier.isEmpty()) {
      report.table("Everyday: against the baseline", againstBaseline(results));
    }
  }

  private static List<Case> only(EverydayCases contender, List<Case> cases) {
    return cases.stream().filter(contender.common()::contains).toList();
  }

  /** The numbered routes come last, so that they slow the stock gateway in their own case alone. */
  private static GatewayConfig configOf(
      EverydayCases contender, List<Case> cases, Contenders contenders) {
    return contenders
        .configFor(cases)
        .withRoutes(List.of(contender.noFilter().route()))
        .withRoutes(contender.numberedRoutes());
  }

  private static Table againstBaseline(Results<Case, Sample> results) {
    var table = new Table("case", "req/s", "gateway CPU a request");
    for (int i = 0; i < OURS.common().size(); i++) {
      Case ours = OURS.common().get(i);
      Case earlier = BASELINE.common().get(i);
      if (results.cases().containsAll(List.of(ours, earlier))) {
        table.row(
            ours.scenario(),
            withRange(results.ratioByRound(ours, earlier, Sample::requestsPerSecond)),
            withRange(results.ratioByRound(ours, earlier, Sample::gatewayMicrosPerRequest)));
      }
    }
    return table;
  }
}
