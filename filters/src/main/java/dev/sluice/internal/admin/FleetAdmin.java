package dev.sluice.internal.admin;

import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.config.Values;
import dev.sluice.core.internal.redis.Fleet;
import dev.sluice.core.internal.redis.NodeState;
import dev.sluice.core.internal.redis.RedisConnector;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;
import org.springframework.context.ApplicationListener;
import reactor.core.publisher.Mono;

/** The gateways and the Redis masters, in the admin API. It answers from the last heartbeat. */
final class FleetAdmin implements AdminResource, ApplicationListener<WebServerInitializedEvent> {
  /** Heartbeats are a second apart, so this is two that were missed. */
  private static final long LATE_MICROS = 2_500 * Time.MILLISECOND;

  record Member(String name, boolean self, long heartbeatAge, boolean late) {}

  record Overview(
      String store,
      int gateways,
      String self,
      boolean stale,
      @Nullable Long age,
      List<Member> members,
      List<NodeState> nodes) {}

  private final CoreProperties.Store store;
  private final @Nullable Fleet fleet;
  private final RedisConnector connector;
  private final String host = hostName();
  private volatile String self = host;

  FleetAdmin(CoreProperties properties, RedisConnector connector) {
    this.store = properties.store();
    this.fleet = properties.usesRedis() ? connector.shared().joinFleet() : null;
    this.connector = connector;
  }

  /** Containers set the variable, which spares a look-up that can be slow. */
  private static String hostName() {
    try {
      String given = System.getenv("HOSTNAME");
      return given == null ? InetAddress.getLocalHost().getHostName() : given;
    } catch (UnknownHostException e) {
      return "localhost";
    }
  }

  @Override
  public void onApplicationEvent(WebServerInitializedEvent started) {
    boolean isTrafficPort = started.getApplicationContext().getServerNamespace() == null;
    if (isTrafficPort) {
      self = host + ":" + started.getWebServer().getPort();
      if (fleet != null) {
        fleet.enroll(self);
      }
    }
  }

  @Override
  public Map<String, Operation> operations() {
    return Map.of("GET fleet", request -> Mono.just(overview()));
  }

  private Overview overview() {
    Optional<Fleet.Roster> roster =
        fleet == null ? Optional.of(new Fleet.Roster(List.of(), 0)) : fleet.roster();
    Stream<Member> others =
        roster.stream().flatMap(FleetAdmin::othersOn).sorted(Comparator.comparing(Member::name));
    Optional<Long> ageMicros = roster.map(Fleet.Roster::ageMicros);
    return new Overview(
        Values.word(store),
        fleet == null ? 1 : fleet.getAsInt(),
        self,
        ageMicros.map(age -> age > LATE_MICROS).orElse(true),
        ageMicros.map(age -> age / Time.SECOND).orElse(null),
        Stream.concat(Stream.of(new Member(self, true, 0, false)), others).toList(),
        connector.nodes());
  }

  /** While Redis does not answer, the others' heartbeats age, but that does not make them late. */
  private static Stream<Member> othersOn(Fleet.Roster roster) {
    return roster.members().stream()
        .filter(member -> !member.self())
        .map(
            member ->
                new Member(
                    member.name(),
                    false,
                    (member.silentMicros() + roster.ageMicros()) / Time.SECOND,
                    member.silentMicros() > LATE_MICROS));
  }
}
