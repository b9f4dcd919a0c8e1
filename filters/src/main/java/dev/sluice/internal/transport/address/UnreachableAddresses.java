package dev.sluice.internal.transport.address;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import dev.sluice.core.internal.async.IntervalGate;
import dev.sluice.core.internal.async.OffLoop;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.Caches;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.netty.Connection;
import reactor.netty.http.client.HttpClient;
import reactor.netty.tcp.TcpClient;

/**
 * The addresses to which the last connection failed. Requests pass such an address over, and set
 * off a probe of it once a second, until one connects. It is thread-safe.
 */
public final class UnreachableAddresses {
  private static final Logger log = LoggerFactory.getLogger(UnreachableAddresses.class);
  private static final long PROBE_INTERVAL_MICROS = Time.SECOND;
  private static final int PROBE_TIMEOUT_MILLIS = 2_000;

  /** When each address is probed next. One that no request asks about is forgotten. */
  private final Cache<SocketAddress, IntervalGate> probeGates =
      Caches.newBuilder().maximumSize(10_000).expireAfterAccess(Duration.ofMinutes(10)).build();

  private final TcpClient prober =
      TcpClient.newConnection()
          .resolver(new SystemResolver())
          .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, PROBE_TIMEOUT_MILLIS);
  private final Time time;

  public UnreachableAddresses(Time time) {
    this.time = time;
  }

  public void add(SocketAddress address) {
    IntervalGate gate = IntervalGate.closed(PROBE_INTERVAL_MICROS, time.micros());
    if (probeGates.asMap().put(address, gate) == null) {
      OffLoop.run(() -> log.warn("No connection can be made to the upstream {}", address));
    }
  }

  void remove(SocketAddress address) {
    if (probeGates.asMap().remove(address) != null) {
      OffLoop.run(() -> log.info("The upstream {} accepts connections again", address));
    }
  }

  public boolean contains(SocketAddress address) {
    IntervalGate gate = probeGates.getIfPresent(address);
    if (gate == null) {
      return false;
    }
    if (gate.tryPass(time.micros())) {
      prober
          .remoteAddress(() -> address)
          .connect()
          .doOnNext(Connection::dispose)
          .subscribe(connected -> remove(address), stillUnreachable -> {});
    }
    return true;
  }

  /** All candidates in a random order, but the unreachable ones last. */
  public <T> List<T> inOrderOfTrial(
      List<? extends T> candidates, Function<T, SocketAddress> addressOf) {
    Map<Boolean, List<T>> byUnreachable =
        candidates.stream()
            .collect(
                Collectors.partitioningBy(
                    candidate -> contains(addressOf.apply(candidate)),
                    Collectors.toCollection(ArrayList::new)));
    List<T> ordered = new ArrayList<>();
    for (boolean unreachable : List.of(false, true)) {
      List<T> group = requireNonNull(byUnreachable.get(unreachable));
      Collections.shuffle(group, ThreadLocalRandom.current());
      ordered.addAll(group);
    }
    return ordered;
  }

  /** Makes the client report its failures, and try a host name's unreachable addresses last. */
  public HttpClient watching(HttpClient client) {
    ChannelHandler reporter = new ConnectReporter();
    HttpClient reporting =
        client.doOnChannelInit(
            (observer, channel, address) -> channel.pipeline().addFirst(reporter));
    return reporting.resolvedAddressesSelector(
        (config, addresses) ->
            addresses.size() == 1 ? addresses : inOrderOfTrial(addresses, address -> address));
  }

  @ChannelHandler.Sharable
  private final class ConnectReporter extends ChannelOutboundHandlerAdapter {
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It is the promise.
    public void connect(
        ChannelHandlerContext context,
        SocketAddress remote,
        SocketAddress local,
        ChannelPromise promise) {
      promise.addListener(
          connected -> {
            if (connected.isSuccess()) {
              remove(remote);
            } else if (!(connected.cause() instanceof ClosedChannelException)) {
              add(remote);
            }
          });
      context.connect(remote, local, promise);
      context.pipeline().remove(this);
    }
  }
}
