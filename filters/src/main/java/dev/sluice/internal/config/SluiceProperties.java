package dev.sluice.internal.config;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.CoreProperties;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The {@code sluice.*} settings of the filters. {@link CoreProperties} has the others.
 *
 * @param mode Whether the service forwards requests, or only decides on them for another proxy.
 * @param trustedProxies Addresses and CIDRs whose X-Forwarded-For header is believed.
 * @param maxBody The largest body that a filter takes into memory.
 * @param streamTimeout How long an event stream, a gRPC call or a WebSocket may be silent.
 * @param secret What codes and deferred requests are protected with: 32 characters or more.
 * @param previousSecret The secret before, under which deferred requests still open.
 * @param apiKeys The API keys that the Authenticate filter accepts.
 * @param jwt Settings of the Authenticate filter for JWTs.
 * @param credentialHeaders The request headers that tell callers apart. Cookie counts only where no
 *     other does.
 * @param accessLog Where the service writes a line for each request: stdout, or a file.
 * @param warmUp For how long the service may warm up before it opens its ports. 0 switches that
 *     off.
 * @param client How long the service waits for its clients.
 * @param rateLimit Settings of the RateLimit filter.
 * @param cache Settings of the SharedCache filter.
 * @param admin Settings of the admin API.
 */
@ConfigurationProperties("sluice")
public record SluiceProperties(
    @DefaultValue("proxy") Mode mode,
    @DefaultValue List<String> trustedProxies,
    @DefaultValue("1MB") DataSize maxBody,
    @DefaultValue("1h") Duration streamTimeout,
    @Nullable String secret,
    @Nullable String previousSecret,
    @DefaultValue List<ApiKey> apiKeys,
    @DefaultValue Jwt jwt,
    @DefaultValue({"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Cookie"})
        List<String> credentialHeaders,
    @Nullable String accessLog,
    @DefaultValue("12s") Duration warmUp,
    @DefaultValue Client client,
    @DefaultValue RateLimit rateLimit,
    @DefaultValue Caching cache,
    @DefaultValue Admin admin) {

  public SluiceProperties {
    if (streamTimeout.toMillis() < 1) {
      throw new ConfigurationException("sluice.stream-timeout: must be at least 1ms.");
    }
    if (warmUp.isNegative() || warmUp.compareTo(Duration.ofMinutes(10)) > 0) {
      throw new ConfigurationException("sluice.warm-up: must be from 0 to 10m.");
    }
    if (maxBody.toBytes() < 1 || maxBody.toMegabytes() > 256) {
      throw new ConfigurationException("sluice.max-body: must be from 1B to 256MB.");
    }
  }

  /**
   * The {@code sluice.client.*} settings.
   *
   * @param timeout How long a request's head may take, and its body or the reader of its response
   *     may stall.
   * @param idleTimeout How long a client's connection stays open with no request.
   */
  public record Client(
      @DefaultValue("30s") Duration timeout, @DefaultValue("620s") Duration idleTimeout) {
    public Client {
      if (timeout.toMillis() < 100 || idleTimeout.toMillis() < 100) {
        throw new ConfigurationException(
            "sluice.client.timeout and sluice.client.idle-timeout: must be at least 100ms.");
      }
    }
  }

  /**
   * The {@code sluice.rate-limit.*} settings.
   *
   * @param headers The styles of rate-limit headers that responses carry.
   */
  public record RateLimit(@DefaultValue({"ietf", "x"}) Set<HeaderStyle> headers) {}

  /**
   * One entry of {@code sluice.api-keys}.
   *
   * @param user Whom the key stands for.
   * @param plan The user's plan, if any.
   * @param claims The user's other claims, such as an organisation.
   * @param sha256 The key's SHA-256 hash, in hex.
   */
  public record ApiKey(
      @DefaultValue("") String user,
      @DefaultValue("") String plan,
      @DefaultValue Map<String, Object> claims,
      @DefaultValue("") String sha256) {}

  /**
   * The {@code sluice.jwt.*} settings.
   *
   * @param anyAudience Whether to accept the issuer's tokens for any application, if no audiences
   *     are set.
   */
  public record Jwt(@DefaultValue("false") boolean anyAudience) {}

  /**
   * The {@code sluice.cache.*} settings.
   *
   * @param redisUrl A Redis of their own for cached responses, such as redis://cache:6379.
   */
  public record Caching(@Nullable String redisUrl) {}

  /**
   * The {@code sluice.admin.*} settings.
   *
   * @param token The bearer token of the admin API and the console. Without one, a management port
   *     on loopback gets a random one.
   */
  public record Admin(@Nullable String token) {}

  /** What the service does with a request that its filters admit. */
  public enum Mode {
    PROXY,
    DECIDE
  }

  /** A family of rate-limit response headers. */
  public enum HeaderStyle {
    IETF,
    X
  }
}
