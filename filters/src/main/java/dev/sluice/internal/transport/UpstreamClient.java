package dev.sluice.internal.transport;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.store.Caches;
import dev.sluice.internal.transport.UpstreamException.Stage;
import dev.sluice.internal.transport.address.UnreachableAddresses;
import io.netty.channel.EventLoop;
import java.net.URI;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.config.HttpClientProperties;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;

/**
 * Sends requests to upstreams. It is thread-safe.
 *
 * <p>A request that was never written to a connection is tried again: on a new connection, or on
 * another instance of its service. One that was written is sent once more only if it {@linkplain
 * UpstreamRequest#maySendTwice may be}, and its reused connection closed without a byte of
 * response.
 */
public final class UpstreamClient {
  private final ClientFactory factory;
  private final UnreachableAddresses unreachable;
  private final ServiceInstances instances;
  private final boolean connectsDirectly;
  private final LoadingCache<Endpoint, Origin> origins;

  /** {@code mayBeCustomized} says that the client may do more than its properties tell. */
  public UpstreamClient(
      HttpClient gatewayClient,
      HttpClientProperties properties,
      boolean mayBeCustomized,
      ServiceInstances instances,
      Time time) {
    this.unreachable = new UnreachableAddresses(time);
    this.factory = new ClientFactory(gatewayClient, properties, mayBeCustomized, unreachable, time);
    this.instances = instances;
    this.connectsDirectly = !gatewayClient.configuration().hasProxy();
    this.origins =
        Caches.newBuilder().maximumSize(10_000).build(endpoint -> new Origin(endpoint, factory));
  }

  /**
   * Gives the response when its head has arrived, or fails with an {@link UpstreamException}.
   *
   * @param loop that of the client's connection, if there is one
   */
  public Mono<UpstreamResponse> send(
      UpstreamRequest request, Destination destination, @Nullable EventLoop loop) {
    Attempts attempts = new Attempts(request, loop != null ? loop : factory.anyLoop());
    return destination instanceof Destination.Service service
        ? attempts.sendTo(service)
        : attempts.sendTo(((Destination.Server) destination).endpoint());
  }

  private static boolean failedAt(Stage stage, Throwable failure) {
    return failure instanceof UpstreamException upstream && upstream.stage() == stage;
  }

  /** The attempts at one request, which follow one another. */
  private final class Attempts {
    private final UpstreamRequest request;
    private final EventLoop loop;
    private boolean sentBefore;

    Attempts(UpstreamRequest request, EventLoop loop) {
      this.request = request;
      this.loop = loop;
    }

    Mono<UpstreamResponse> sendTo(Endpoint endpoint) {
      Origin origin = origins.get(endpoint);
      if (request.kind() == UpstreamRequest.Kind.WEBSOCKET || sentBefore) {
        return Attempt.run(request, origin, Origin.Pool.SINGLE_USE, loop);
      }
      return Attempt.run(request, origin, Origin.Pool.REUSED, loop)
          .onErrorResume(
              failure -> {
                sentBefore = failedAt(Stage.SENT_ON_STALE_CONNECTION, failure);
                return (sentBefore && request.maySendTwice()) || failedAt(Stage.NOT_SENT, failure)
                    ? Attempt.run(request, origin, Origin.Pool.SINGLE_USE, loop)
                    : Mono.error(failure);
              });
    }

    Mono<UpstreamResponse> sendTo(Destination.Service service) {
      Endpoint chosen = service.chosen();
      if (chosen == null || unreachable.contains(chosen.address())) {
        return sendToAny(service, null, UpstreamException.noInstance());
      }
      return sendToInstance(chosen, failure -> sendToAny(service, chosen, failure));
    }

    private Mono<UpstreamResponse> sendToAny(
        Destination.Service service, @Nullable Endpoint tried, Throwable lastFailure) {
      return instances
          .of(service.name())
          .flatMap(
              uris -> {
                List<Endpoint> untried =
                    uris.stream()
                        .map(uri -> endpointOf(uri, service.h2c()))
                        .filter(endpoint -> !endpoint.equals(tried))
                        .toList();
                return sendInTurn(
                    unreachable.<Endpoint>inOrderOfTrial(untried, Endpoint::address).iterator(),
                    lastFailure);
              });
    }

    private Mono<UpstreamResponse> sendInTurn(Iterator<Endpoint> untried, Throwable lastFailure) {
      return untried.hasNext()
          ? sendToInstance(untried.next(), failure -> sendInTurn(untried, failure))
          : Mono.error(lastFailure);
    }

    private Mono<UpstreamResponse> sendToInstance(
        Endpoint instance, Function<Throwable, Mono<UpstreamResponse>> ifNotConnected) {
      return sendTo(instance)
          .onErrorResume(
              failure -> failedAt(Stage.NOT_CONNECTED, failure),
              failure -> {
                if (connectsDirectly) {
                  unreachable.add(instance.address());
                }
                return ifNotConnected.apply(failure);
              });
    }

    private static Endpoint endpointOf(URI instance, boolean h2c) {
      Endpoint endpoint = requireNonNull(Endpoint.of(instance));
      return h2c ? new Endpoint(Endpoint.Protocol.H2C, endpoint.host(), endpoint.port()) : endpoint;
    }
  }
}
