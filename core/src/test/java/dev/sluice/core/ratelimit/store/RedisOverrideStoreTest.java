package dev.sluice.core.ratelimit.store;

import static dev.sluice.core.ratelimit.internal.OverrideStore.MAX_ENTRIES;
import static dev.sluice.core.ratelimit.internal.OverrideStore.NO_TTL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.internal.key.Subject;
import dev.sluice.core.internal.redis.TestRedis;
import dev.sluice.core.ratelimit.internal.LimitOverride;
import dev.sluice.core.ratelimit.internal.OverrideStore.Entry;
import dev.sluice.core.ratelimit.internal.OverrideStore.Listing;
import dev.sluice.core.ratelimit.internal.Overrides;
import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.test.scheduler.VirtualTimeScheduler;

@Tag("slow")
class RedisOverrideStoreTest {
  private static final long HOUR = 3_600 * Time.SECOND;

  /** Stores the overrides of {@link #subject} from ARGV[1] to ARGV[2], in format v1. */
  private static final String FILL =
      """
      for i = tonumber(ARGV[1]), tonumber(ARGV[2]) do
        local id = string.format('%018d', i)
        redis.call('HSET', KEYS[1], id, cmsgpack.pack(tonumber(ARGV[3]), id .. 'mark3 apiann', '5/s'))
      end
      redis.call('HSET', KEYS[1], 'version', 'filled')\
      """;

  @AutoClose private static final RedisServer SERVER = RedisServer.start();
  @AutoClose private static final TestRedis REDIS = new TestRedis(SERVER);

  private final String key = REDIS.redis().key("overrides");
  private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
  private final Overrides overrides =
      new Overrides(new RedisOverrideStore(REDIS.redis()), id -> {}, new Time(clock));

  private static Subject subject(int number) {
    return new Subject("api", "ann", "%018dmark".formatted(number));
  }

  private boolean put(int number, long ttlMicros) {
    return overrides.put(new Entry(subject(number), "9/s", ttlMicros)).block();
  }

  @BeforeEach
  void clear() {
    SERVER.cli("del", key);
  }

  @Test
  void aFullTableIsReadInBatchesAndTakesNoMore() {
    SERVER.cli("eval", FILL, 1, key, 1, MAX_ENTRIES, 0);
    long calls = SERVER.scriptCalls();
    overrides.refresh().block();
    assertThat(overrides.all().count()).isEqualTo(MAX_ENTRIES);
    assertThat(SERVER.scriptCalls() - calls).isGreaterThan(MAX_ENTRIES / 500);

    assertThat(put(0, NO_TTL)).isFalse();
    assertThat(put(1, NO_TTL)).isTrue();
    assertThat(overrides.find(subject(1).stateId()).text()).isEqualTo("9/s");
  }

  @Test
  void anotherProcessReadsJustTheKeysThatWereWritten() {
    SERVER.cli("eval", FILL, 1, key, 1, 1_000, 0);
    var other = new RedisOverrideStore(REDIS.redis());
    var signals = new AtomicInteger();
    other.listen(signals::incrementAndGet);
    overrides.refresh().block();

    put(1, NO_TTL);
    assertThat(overrides.remove(subject(2)).block()).isTrue();
    assertThat(overrides.remove(subject(2)).block()).isFalse();
    await().until(() -> signals.get() >= 2);
    Listing changes = other.load("filled").block();

    assertThat(changes.changedIds())
        .containsExactlyInAnyOrder(subject(1).stateId(), subject(2).stateId());
    assertThat(changes.entries()).containsExactly(new Entry(subject(1), "9/s", NO_TTL));
    assertThat(overrides.find(subject(1).stateId()).text()).isEqualTo("9/s");
    assertThat(overrides.find(subject(2).stateId())).isNull();
    assertThat(overrides.all().count()).isEqualTo(999);
  }

  @Test
  void aWriterNeedsNoSignalToReadJustItsOwnKey() {
    SERVER.cli("eval", FILL, 1, key, 1, 10, 0);
    var writer = new RedisOverrideStore(REDIS.redis());
    Entry entry = new Entry(subject(1), "9/s", NO_TTL);

    assertThat(writer.put(entry).then(writer.load("filled")).block().entries())
        .containsExactly(entry);
  }

  @Test
  void aWriteWhoseSignalWasMissedIsFoundBetweenTwoThatWereNot() {
    put(1, NO_TTL);
    var writer = new RedisOverrideStore(REDIS.redis());
    writer.put(new Entry(subject(2), "9/s", NO_TTL)).block();
    SERVER.cli("eval", FILL, 1, key, 3, 3, 0);
    writer.put(new Entry(subject(4), "9/s", NO_TTL)).block();

    overrides.refresh().block();

    assertThat(overrides.all().map(LimitOverride::subject))
        .containsExactlyInAnyOrder(subject(1), subject(2), subject(3), subject(4));
  }

  @Test
  void eachOfManyConcurrentWritersSeesItsOwnWrite() {
    List<Boolean> seen =
        Crowd.run(200, 8, n -> put(n, NO_TTL) && overrides.find(subject(n).stateId()) != null);

    assertThat(seen).containsOnly(true);
    assertThat(overrides.all().count()).isEqualTo(200);
  }

  /** Lets the next poll come. */
  private void poll() {
    clock.advanceTimeBy(Duration.ofSeconds(5));
    overrides.refresh().block();
  }

  @Test
  void expiredOverridesAreDeletedAndTheHashEndsWithTheLastOne() {
    overrides.start();
    SERVER.cli("eval", FILL, 1, key, 10, 20, 1);
    put(1, 2 * HOUR);
    put(2, HOUR);
    assertThat(SERVER.cli("hlen", key)).isEqualTo("3");
    assertThat(Long.parseLong(SERVER.cli("ttl", key))).isBetween(7_100L, 7_210L);

    put(3, NO_TTL);
    assertThat(SERVER.cli("ttl", key)).isEqualTo("-1");
    overrides.remove(subject(3)).then(overrides.remove(subject(1))).block();
    poll();
    assertThat(Long.parseLong(SERVER.cli("ttl", key))).isBetween(3_500L, 3_610L);

    overrides.remove(subject(2)).block();
    assertThat(SERVER.cli("exists", key)).isEqualTo("0");
  }
}
