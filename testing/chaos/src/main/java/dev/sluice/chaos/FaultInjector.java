package dev.sluice.chaos;

import static dev.sluice.chaos.Clock.MILLISECOND;
import static dev.sluice.chaos.Clock.SECOND;
import static java.util.function.Predicate.not;

import dev.sluice.chaos.Event.DataLoss;
import dev.sluice.chaos.Event.Sample;
import dev.sluice.chaos.Event.UpstreamRequest;
import dev.sluice.chaos.checks.LockChecks;
import dev.sluice.testkit.FlakyLink;
import dev.sluice.testkit.GatewayProcess;
import dev.sluice.testkit.RedisCluster;
import dev.sluice.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Injects a fault, keeps it until it has had its effect, and removes it. */
record FaultInjector(Rig rig, Traffic traffic, SplittableRandom random) {
  /** The same one is always killed, so that a leak in the others accumulates over the whole run. */
  private static final int KILLED_GATEWAY = 0;

  /**
   * What the keys of limits, locks, slots, records, codes, pages, jobs and usage have in their
   * names.
   */
  private static final List<String> KINDS =
      Stream.of("r", "w", "f", "s", "i", "o", "c", "q", "u")
          .map(kind -> ":v1:" + kind + ":")
          .toList();

  void inject(Fault fault) {
    Runnable action =
        switch (fault) {
          case MASTER_KILLED -> this::killMaster;
          case MASTER_FROZEN -> this::freezeMaster;
          case MASTER_RESTARTED -> this::restartMaster;
          case REDIS_STALLS -> this::stallRedis;
          case SLOTS_MOVED -> this::moveSlots;
          case SCRIPTS_FLUSHED -> this::flushScripts;
          case LINKS_CUT -> this::cutLinks;
          case REDIS_FULL -> this::fillRedis;
          case REDLOCK_SERVERS_LOST -> this::loseRedlockServers;
          case GATEWAY_KILLED -> this::killGateway;
          case GATEWAY_FROZEN -> this::freezeGateway;
          case UPSTREAM_MISBEHAVES -> this::makeUpstreamMisbehave;
        };
    action.run();
  }

  /** Its replica has fallen behind first, so what did not wait for it is lost. */
  private void killMaster() {
    RedisServer master = pick(stores().cluster.masters());
    RedisServer replica = stores().replicaOf(master);
    stores().setFastFailover(true);
    replica.cli("client", "pause", 60_000, "write");
    Clock.sleep(SECOND);
    master.kill();
    rig.events()
        .expect("the replica to miss its master", () -> !replica.cli("role").contains("connected"));
    replica.cli("client", "unpause");
    expectFailover(replica);
    stores().restart(master);
  }

  /** It resumes as a stale master, and runs the calls that have timed out at the gateways. */
  private void freezeMaster() {
    RedisServer master = pick(stores().cluster.masters());
    RedisServer replica = stores().replicaOf(master);
    stores().setFastFailover(true);
    master.freeze();
    expectFailover(replica);
    master.thaw();
  }

  /**
   * It has no append-only file, and is back before a failover, with a snapshot that is a second
   * old. Its replica then copies that.
   */
  private void restartMaster() {
    RedisServer master = pick(stores().cluster.masters());
    long savedAt = Clock.now();
    master.cli("save");
    Clock.sleep(SECOND);
    stores().restart(master);
    rig.events().add(new DataLoss(Interval.since(savedAt)));
    Clock.sleep(Route.Settings.LEASE_MICROS); // It grants no lock until then.
  }

  /**
   * A master stalls for less than the 1.5 s that a call waits if it cannot fall back. Then one
   * stalls for longer, and so does another's replica.
   */
  private void stallRedis() {
    List<RedisServer> masters = shuffled(stores().cluster.masters());
    RedisServer replica = stores().replicaOf(masters.get(2));
    stall(List.of(masters.get(0)), random.nextLong(300, 1_500));
    Clock.sleep(500 * MILLISECOND);
    stall(List.of(masters.get(1), replica), random.nextLong(1_700, 3_000));
  }

  private static void stall(List<RedisServer> servers, long millis) {
    servers.forEach(RedisServer::freeze);
    Clock.sleep(millis * MILLISECOND);
    servers.forEach(RedisServer::thaw);
  }

  private void expectFailover(RedisServer replica) {
    rig.expectOfEachGateway(
        "a new master", sample -> sample.masters().contains(stores().addressOf(replica)));
  }

  /** One slot in use for each kind of key, with a pause in the middle of each move. */
  private void moveSlots() {
    RedisCluster cluster = stores().cluster;
    // A lock has two keys, which a move can separate, so one lock at least is to move.
    RedisServer source = cluster.masterOf(pick(ofKind(":v1:f:", cluster.keys())));
    RedisServer target = pick(cluster.masters().stream().filter(not(source::equals)).toList());
    List<String> elsewhere =
        cluster.masters().stream()
            .filter(not(target::equals))
            .flatMap(master -> master.keys().stream())
            .toList();
    KINDS.stream()
        .map(kind -> ofKind(kind, elsewhere))
        .filter(keys -> !keys.isEmpty())
        .map(keys -> cluster.slotOf(pick(keys)))
        .distinct()
        .forEach(slot -> cluster.moveSlot(slot, target, () -> Clock.sleep(300 * MILLISECOND)));
  }

  private static List<String> ofKind(String kind, List<String> keys) {
    return keys.stream().filter(key -> key.startsWith("sluice" + kind)).sorted().toList();
  }

  private void flushScripts() {
    for (int i = 0; i < 3; i++) {
      stores().servers().forEach(server -> server.cli("script", "flush"));
      Clock.sleep(300 * MILLISECOND);
    }
  }

  /**
   * Redis acts on calls of every kind and the replies are lost; then one master's come too late.
   */
  private void cutLinks() {
    List<FlakyLink> masters = stores().cluster.masters().stream().map(stores()::linkTo).toList();
    for (String kind : shuffled(KINDS)) {
      masters.forEach(link -> link.cutAtReplyTo(kind));
      stores().linkTo(pick(stores().redlocks)).cutAtReplyTo("EVALSHA");
      Clock.sleep(300 * MILLISECOND);
    }
    masters.forEach(link -> link.cutAtReplyTo("EVALSHA"));
    FlakyLink slow = pick(masters);
    slow.delayReplies(Duration.ofMillis(700));
    Clock.sleep(SECOND);
    slow.delayReplies(Duration.ZERO);
  }

  private void fillRedis() {
    List<RedisServer> masters = stores().cluster.masters();
    masters.forEach(master -> master.cli("config", "set", "maxmemory", 1));
    rig.expectOfEachGateway("a report that Redis is full", Sample::degraded);
    Clock.sleep(2 * SECOND);
    masters.forEach(master -> master.cli("config", "set", "maxmemory", 0));
  }

  /** Locks go on with one dead and one frozen. Then a third dies, and both restart empty. */
  private void loseRedlockServers() {
    List<RedisServer> servers = shuffled(stores().redlocks);
    servers.get(0).kill();
    servers.get(1).freeze();
    Clock.sleep(SECOND);
    rig.expectService("on three servers of five", List.of(Route.REDLOCK));
    servers.get(2).kill();
    Clock.sleep(SECOND);
    servers.get(1).thaw();
    servers.get(0).restart();
    servers.get(2).restart();
  }

  /** It starts again under load, and gets a burst of calls as soon as it is ready. */
  private void killGateway() {
    GatewayProcess gateway = rig.gateways().get(KILLED_GATEWAY);
    disableHolder(KILLED_GATEWAY, gateway::restart);
    rig.awaitGateways();
    traffic.burst(KILLED_GATEWAY);
  }

  private void freezeGateway() {
    int index = random.nextInt(Rig.GATEWAYS);
    GatewayProcess gateway = rig.gateways().get(index);
    disableHolder(index, gateway::freeze);
    gateway.thaw();
  }

  /**
   * Kills or freezes a gateway that holds locks, slots, idempotency keys and jobs. The upstream
   * goes on with those requests only when others have had the locks, so that the fence must refuse
   * their writes.
   */
  private void disableHolder(int gateway, Runnable disable) {
    Set<Route> holding = EnumSet.of(Route.LOCK, Route.REDLOCK, Route.SLOTS, Route.PAY, Route.JOB);
    try (RecordingUpstream.Hold hold =
        rig.upstream()
            .hold(arrival -> arrival.gateway() == gateway && holding.contains(arrival.route()))) {
      rig.events()
          .expect(
              "a gateway to hold both kinds of lock",
              () ->
                  LockChecks.ROUTES.stream()
                      .allMatch(route -> hold.held(route).findAny().isPresent()));
      List<RecordingUpstream.Arrival> locks =
          LockChecks.ROUTES.stream().flatMap(hold::held).toList();
      disable.run();
      long injectedAt = Clock.now();
      rig.events()
          .expect(
              "its locks to pass to others",
              () -> locks.stream().allMatch(lock -> isWrittenSince(injectedAt, lock)));
    }
  }

  private boolean isWrittenSince(long moment, RecordingUpstream.Arrival lock) {
    return rig.events()
        .since(moment, UpstreamRequest.class)
        .anyMatch(
            upstreamRequest ->
                upstreamRequest.route() == lock.route() && upstreamRequest.key() == lock.key());
  }

  private void makeUpstreamMisbehave() {
    rig.upstream().misbehave(random.nextLong());
    Clock.sleep(6 * SECOND);
    rig.upstream().behave();
  }

  private Stores stores() {
    return rig.stores();
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  <T> List<T> shuffled(List<T> items) {
    List<T> copy = new ArrayList<>(items);
    Collections.shuffle(copy, new Random(random.nextLong()));
    return copy;
  }
}
