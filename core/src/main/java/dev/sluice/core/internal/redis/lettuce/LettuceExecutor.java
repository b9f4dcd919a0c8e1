package dev.sluice.core.internal.redis.lettuce;

import dev.sluice.core.internal.config.CoreProperties;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.redis.Durability;
import dev.sluice.core.internal.redis.Fleet;
import dev.sluice.core.internal.redis.MemoryUse;
import dev.sluice.core.internal.redis.Reply;
import dev.sluice.core.internal.redis.Script;
import dev.sluice.core.internal.redis.ScriptExecutor;
import dev.sluice.core.internal.redis.ServerArgument;
import dev.sluice.core.internal.redis.connection.CommandConnection.ScriptCall;
import dev.sluice.core.internal.redis.connection.ConnectionOpener;
import dev.sluice.core.internal.redis.connection.NodeConnections;
import dev.sluice.core.internal.redis.connection.Timeouts;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.ScanOptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The executor of one deployment, over connections that never resend a command. */
final class LettuceExecutor implements ScriptExecutor {
  /** The version of the stored format. */
  private static final String FORMAT = "v1";

  private static final int MAX_CONCURRENT_DELETES = 64;
  private static final int MIN_COUNTED_PAYLOAD_BYTES = 1_024;
  private static final int MAX_PROBE_KEYS = 4_096;

  /** Its first line makes Redis refuse it when full or read-only, as it would a real script. */
  private static final Script PROBE = Script.load("redis/probe");

  private final String prefix;
  private final String name;
  private final Signals signals;
  private final ConnectionOpener opener;
  private final Topology topology;
  private final Map<String, Script> scripts = new ConcurrentHashMap<>();
  private final List<Runnable> reconnectListeners = new CopyOnWriteArrayList<>();
  private final Timeouts timeouts;
  private final Time time;
  private final CallTimer callTimer;
  private volatile @Nullable Heartbeat heartbeat;

  LettuceExecutor(
      RedisAddress address,
      boolean shared,
      ConnectionOpener opener,
      CoreProperties.RedisSettings settings,
      CallTimer callTimer,
      Time time) {
    this.prefix = settings.prefix() + ":" + FORMAT + ":";
    this.name = RedisAddress.nameOf(address.servers().get(0));
    this.signals = new Signals(prefix);
    this.opener = opener;
    this.time = time;
    this.callTimer = callTimer;
    this.timeouts = Timeouts.of(settings.timeout());
    BiFunction<String, Function<Node, CompletableFuture<NodeConnections>>, Node> newNode =
        (nodeName, connect) ->
            new Node(
                nodeName,
                connect,
                this::probe,
                new DurabilityCheck(new Limitations(nodeName, shared), settings, time),
                timeouts,
                time);
    Function<RedisURI, Node> nodeAt =
        uri -> newNode.apply(RedisAddress.nameOf(uri), node -> open(uri, node));
    RedisURI first = address.servers().get(0);
    if (address.cluster()) {
      this.topology = new ClusterTopology(address.servers(), nodeAt, this::signalsMayBeLost, time);
    } else if (first.getSentinels().isEmpty()) {
      this.topology = new Topology.Single(nodeAt.apply(first), null);
    } else {
      Sentinels sentinels = new Sentinels(first, opener);
      Node master =
          newNode.apply(name, node -> sentinels.master().thenCompose(uri -> open(uri, node)));
      this.topology = new Topology.Single(master, sentinels);
    }
  }

  @Override
  public Script prepare(String name) {
    return scripts.computeIfAbsent(name, Script::load);
  }

  @Override
  public String key(String name) {
    return prefix + name;
  }

  @Override
  public Mono<Reply> run(
      Script script, List<String> keys, List<?> arguments, Durability durability) {
    return callTimer.timed(
        topology.call(
            keys.get(0),
            durability,
            (node, connections, asking) ->
                (node.durabilityCheck.requiresReplica(durability)
                        ? connections.replicated()
                        : connections.commands())
                    .run(
                        new ScriptCall(
                            script,
                            keys,
                            argumentsFor(node.durabilityCheck, arguments),
                            timeouts.forCall(durability),
                            durability.deadline(),
                            asking))));
  }

  /**
   * Fills in each {@link ServerArgument}, and counts large payloads towards the server's memory.
   */
  private static List<?> argumentsFor(DurabilityCheck server, List<?> arguments) {
    List<?> filled = arguments;
    for (Object argument : arguments) {
      if (argument instanceof byte[] payload && payload.length >= MIN_COUNTED_PAYLOAD_BYTES) {
        server.sending(payload.length);
      } else if (argument == ServerArgument.RESTARTED_AT_MILLIS) {
        List<Object> copy = new ArrayList<>(filled);
        Collections.replaceAll(copy, argument, server.restartedAtMillis());
        filled = copy;
      }
    }
    return filled;
  }

  /**
   * Runs the probe with a key of the node's. A node without slots takes no scripts, and passes. A
   * cluster's redirect gives no result, since the slot map is about to change.
   */
  private Mono<Boolean> probe(Node node, NodeConnections connections) {
    return IntStream.range(0, MAX_PROBE_KEYS)
        .mapToObj(number -> key("probe:" + number))
        .filter(key -> node.equals(topology.masterOf(key)))
        .findFirst()
        .map(
            key ->
                new ScriptCall(PROBE, List.of(key), List.of(), timeouts.background(), false, false))
        .map(call -> connections.commands().run(call).hasElement())
        .orElse(Mono.just(true))
        .onErrorComplete(e -> topology instanceof ClusterTopology && Redirect.in(e).isPresent());
  }

  @Override
  public <T> Mono<T> command(String key, Function<ReactiveStringRedisTemplate, Mono<T>> command) {
    return topology.call(
        key,
        Durability.NONE,
        (node, connections, asking) ->
            connections.commands().redirected(command.apply(opener.template(connections)), asking));
  }

  @Override
  public Mono<Void> deleteMatching(String glob) {
    ScanOptions matching = ScanOptions.scanOptions().match(key(glob)).count(1_000).build();
    Function<NodeConnections, Mono<Void>> deleteOnNode =
        connections ->
            opener
                .template(connections)
                .scan(matching)
                .flatMap(key -> command(key, redis -> redis.unlink(key)), MAX_CONCURRENT_DELETES)
                .then();
    return Flux.defer(() -> Flux.fromIterable(topology.nodes()))
        .flatMap(node -> node.call(deleteOnNode, Durability.NONE, false))
        .then();
  }

  @Override
  public boolean hasMemoryFor(String key, MemoryUse use) {
    Node master = topology.masterOf(key);
    return master == null || master.durabilityCheck.hasMemoryFor(use);
  }

  @Override
  public void onReconnect(Runnable listener) {
    reconnectListeners.add(listener);
  }

  @Override
  public String channel() {
    return signals.channel;
  }

  @Override
  public void onSignal(String event, String keyPrefix, Consumer<String> listener) {
    signals.listen(event, keyPrefix, listener);
  }

  @Override
  public synchronized Fleet joinFleet() {
    Heartbeat joined = heartbeat == null ? new Heartbeat(this, time) : heartbeat;
    heartbeat = joined;
    return joined;
  }

  Stream<Node> nodes() {
    return topology.nodes().stream();
  }

  Mono<Void> check() {
    Heartbeat joined = heartbeat;
    return topology.check().then(joined == null ? Mono.empty() : Mono.defer(joined::sendIfDue));
  }

  Mono<Void> disconnect() {
    Heartbeat joined = heartbeat;
    return (joined == null ? Mono.<Void>empty() : joined.leave())
        .doOnTerminate(topology::disconnect);
  }

  void close() {
    opener.close();
  }

  private CompletableFuture<NodeConnections> open(RedisURI uri, Node node) {
    return opener
        .open(uri)
        .thenCompose(
            connections ->
                Mono.when(
                        signals.subscribe(
                            connections,
                            uri.getDatabase(),
                            key -> node.equals(topology.masterOf(key))),
                        load(connections),
                        node.durabilityCheck.refresh(connections))
                    .doOnError(failure -> connections.close())
                    .doOnSuccess(open -> signalsMayBeLost())
                    .thenReturn(connections)
                    .toFuture());
  }

  private void signalsMayBeLost() {
    time.after(0, () -> reconnectListeners.forEach(Runnable::run));
  }

  /** A script that could not be loaded is sent in full at its first call. */
  private Mono<Void> load(NodeConnections connections) {
    return Flux.fromIterable(scripts.values())
        .flatMapIterable(script -> List.of(script, script.withDeadline()))
        .flatMap(
            script ->
                connections.commands().send(CommandType.SCRIPT, List.of("LOAD", script.source())))
        .then()
        .onErrorComplete();
  }

  /** The address of its first server. */
  @Override
  public String toString() {
    return name;
  }
}
