package dev.sluice.internal.transport.address;

import io.netty.resolver.AddressResolver;
import io.netty.resolver.AddressResolverGroup;
import io.netty.resolver.InetNameResolver;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Promise;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Looks names up as every other program on the machine does, off the event loop. Netty's own
 * resolver reads the hosts file only once, and keeps a DNS answer for as long as its TTL says.
 */
public final class SystemResolver extends AddressResolverGroup<InetSocketAddress> {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  @Override
  protected AddressResolver<InetSocketAddress> newResolver(EventExecutor executor) {
    return new InetNameResolver(executor) {
      @Override
      protected void doResolve(String host, Promise<InetAddress> promise) {
        lookUp(host).subscribe(all -> promise.trySuccess(all.get(0)), promise::tryFailure);
      }

      @Override
      protected void doResolveAll(String host, Promise<List<InetAddress>> promise) {
        lookUp(host).subscribe(promise::trySuccess, promise::tryFailure);
      }
    }.asAddressResolver();
  }

  private static Mono<List<InetAddress>> lookUp(String host) {
    return Mono.fromCallable(() -> List.of(InetAddress.getAllByName(host)))
        .subscribeOn(Schedulers.boundedElastic())
        .timeout(TIMEOUT, Mono.error(() -> new UnknownHostException(host + ": no answer")));
  }
}
