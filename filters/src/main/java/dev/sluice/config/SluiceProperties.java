package dev.sluice.config;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The {@code sluice.*} settings.
 *
 * @param store Where shared state lives. 'memory' serves one process and needs no Redis.
 * @param trustedProxies Addresses and CIDRs whose X-Forwarded-For header is believed.
 * @param maxBody The largest body that a filter takes into memory.
 * @param secret What codes and deferred requests are protected with: 32 characters or more.
 * @param previousSecret The secret before, under which deferred requests still open.
 * @param apiKeys The API keys that the Authenticate filter accepts.
 * @param credentialHeaders The request headers that tell callers apart. Cookie counts only where no
 *     other does.
 * @param redis How Sluice uses the Redis that spring.data.redis.* names.
 * @param rateLimit Settings of the RateLimit filter.
 * @param cache Settings of the SharedCache filter.
 * @param lock Settings of the Lock filter.
 * @param admin Settings of the admin API.
 */
@ConfigurationProperties("sluice")
public record SluiceProperties(
    @DefaultValue("redis") Store store,
    @DefaultValue List<String> trustedProxies,
    @DefaultValue("1MB") DataSize maxBody,
    @Nullable String secret,
    @Nullable String previousSecret,
    @DefaultValue List<ApiKey> apiKeys,
    @DefaultValue({"Authorization", "X-Api-Key", "Cookie"}) List<String> credentialHeaders,
    @DefaultValue RedisUse redis,
    @DefaultValue RateLimit rateLimit,
    @DefaultValue Caching cache,
    @DefaultValue Locks lock,
    @DefaultValue Admin admin) {

  public SluiceProperties {
    if (maxBody.toBytes() < 1 || maxBody.toMegabytes() > 256) {
      throw new ConfigurationMistake("sluice.max-body: must be from 1B to 256MB.");
    }
  }

  public boolean usesRedis() {
    return store == Store.REDIS;
  }

  /** Where shared state lives. */
  public enum Store {
    REDIS,
    MEMORY
  }

  /**
   * The {@code sluice.redis.*} settings.
   *
   * @param prefix The start of every key and channel name.
   * @param timeout The longest that a request waits for one call to Redis.
   * @param allowEviction Keep locks and records in a Redis that may evict them.
   */
  public record RedisUse(
      @DefaultValue("sluice") String prefix,
      @DefaultValue("250ms") Duration timeout,
      @DefaultValue("false") boolean allowEviction) {
    public RedisUse {
      // A brace would be a hash tag, and put every key in one slot.
      if (!prefix.matches("[\\w.:/@-]{1,64}")) {
        throw new ConfigurationMistake(
            "sluice.redis.prefix: '%s' is not 1 to 64 letters, digits and _ . : / @ -"
                .formatted(prefix));
      }
      if (timeout.toMillis() < 1) {
        throw new ConfigurationMistake("sluice.redis.timeout: must be at least 1ms.");
      }
    }
  }

  /**
   * The {@code sluice.rate-limit.*} settings.
   *
   * @param headers The styles of rate-limit headers that responses carry.
   * @param redisUrl A Redis of their own for the counts, such as redis://counts:6379.
   */
  public record RateLimit(
      @DefaultValue({"ietf", "x"}) Set<HeaderStyle> headers, @Nullable String redisUrl) {}

  /**
   * The {@code sluice.lock.*} settings.
   *
   * @param redlockNodes URLs of an odd number of independent servers, for locks in the mode
   *     'redlock'.
   */
  public record Locks(@DefaultValue List<String> redlockNodes) {}

  /**
   * One entry of {@code sluice.api-keys}.
   *
   * @param user Whom the key stands for.
   * @param plan The user's plan, if any.
   * @param sha256 The key's SHA-256 hash, in hex.
   */
  public record ApiKey(
      @DefaultValue("") String user,
      @DefaultValue("") String plan,
      @DefaultValue("") String sha256) {}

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

  /** A family of rate-limit response headers. */
  public enum HeaderStyle {
    IETF,
    X
  }
}
