package dev.sluice.redis;

import dev.sluice.config.SluiceProperties;
import dev.sluice.config.Time;
import dev.sluice.http.OffLoop;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * One Redis deployment: a server, a Sentinel group or a cluster.
 *
 * <p>A script runs at most once. It answers within the timeout or fails with {@link
 * StoreUnavailable}, and then may or may not have run.
 *
 * <p>Scripts wake other gateways with signals, published on {@link #channel} as a word, a space and
 * the key that they concern. Signals are hints: they are lost while a link is down.
 */
public final class Redis {
  private static final Logger log = LoggerFactory.getLogger(Redis.class);

  /** The version of what is stored. */
  private static final String FORMAT = "v1";

  private final String prefix;
  private final String channel;
  private final Dialer dialer;
  private final Topology topology;
  private final List<Script> scripts = new CopyOnWriteArrayList<>();
  private final Map<String, Consumer<String>> listeners = new ConcurrentHashMap<>();
  private final AtomicBoolean warnedOfSignals = new AtomicBoolean();
  private final Time time;
  private volatile @Nullable Fleet fleet;

  Redis(Address address, Dialer dialer, SluiceProperties.RedisUse settings, Time time) {
    this.prefix = settings.prefix() + ":" + FORMAT + ":";
    this.channel = prefix + "signals";
    this.dialer = dialer;
    this.time = time;
    Function<RedisURI, Node> newNode =
        uri -> new Node(Address.nameOf(uri), node -> open(uri, node), settings.timeout(), time);
    this.topology =
        address.cluster()
            ? new ClusterTopology(address.servers(), newNode, time)
            : new Topology.Single(newNode.apply(address.servers().get(0)));
  }

  /** Reads a script, and has it loaded on every server that is connected from now on. */
  public Script prepare(String name) {
    Script script = Script.load(name);
    scripts.add(script);
    return script;
  }

  /** The full name of a key. What users wrote enters {@code name} only as a digest. */
  public String key(String name) {
    return prefix + name;
  }

  /** Runs a script on the master of its keys, which share a slot. */
  public Mono<Reply> run(Script script, List<String> keys, List<?> arguments) {
    return topology.call(
        keys.get(0),
        (link, asking) ->
            asking ? link.runAsking(script, keys, arguments) : link.run(script, keys, arguments));
  }

  public String channel() {
    return channel;
  }

  /** The listener gets the key without the prefix, on an event loop. */
  public void onSignal(String word, Consumer<String> listener) {
    listeners.merge(word, listener, Consumer::andThen);
  }

  /** Joins the gateways that count each other here, and gives the number last seen alive. */
  public synchronized IntSupplier joinFleet() {
    Fleet joined = fleet == null ? new Fleet(this, time) : fleet;
    fleet = joined;
    return joined::size;
  }

  /** What is wrong with each master that is in trouble. */
  List<String> troubles() {
    return topology.nodes().stream().flatMap(node -> node.trouble().stream()).toList();
  }

  Mono<Void> check() {
    Fleet joined = fleet;
    return topology.check().then(joined == null ? Mono.empty() : Mono.defer(joined::beatIfDue));
  }

  Mono<Void> disconnect() {
    Fleet joined = fleet;
    return (joined == null ? Mono.<Void>empty() : joined.leave())
        .doOnTerminate(topology::disconnect);
  }

  void close() {
    dialer.close();
  }

  private CompletableFuture<Link> open(RedisURI uri, Node node) {
    return dialer
        .dial(uri)
        .thenCompose(
            link -> Mono.when(subscribe(link, node), load(link)).thenReturn(link).toFuture());
  }

  /** A script that could not be loaded is sent in full at its first call. */
  private Mono<Void> load(Link link) {
    return Flux.fromIterable(scripts)
        .flatMap(script -> link.send(CommandType.SCRIPT, List.of("LOAD", script.source())))
        .then()
        .onErrorComplete();
  }

  private Mono<Void> subscribe(Link link, Node node) {
    link.signals()
        .addListener(
            new RedisPubSubAdapter<>() {
              @Override
              public void message(String from, String signal) {
                deliver(signal, node);
              }
            });
    return Mono.fromCompletionStage(link.signals().async().subscribe(channel))
        .doOnError(RedisCommandExecutionException.class, this::warnOfSignals)
        .onErrorComplete();
  }

  /** A cluster repeats every signal on every node. The copy from the key's master counts. */
  private void deliver(String signal, Node from) {
    String[] parts = signal.split(" ", 2);
    Consumer<String> listener = listeners.get(parts[0]);
    if (listener != null && parts.length == 2 && topology.owns(from, parts[1])) {
      listener.accept(parts[1].substring(prefix.length()));
    }
  }

  private void warnOfSignals(Throwable refusal) {
    if (!warnedOfSignals.getAndSet(true)) {
      OffLoop.run(
          () ->
              log.warn(
                  "Redis refuses a subscription to {}, so gateways cannot wake each other: {}",
                  channel,
                  refusal.getMessage()));
    }
  }
}
