package dev.sluice.bench.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.core.internal.store.Digest;
import dev.sluice.testkit.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.YearMonth;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes consumers and usage straight into Redis, in the stored format. The admin API would take
 * minutes for as many.
 */
final class CustomerData implements AutoCloseable {
  /** A consumer's API key is this and its number. */
  static final String KEY_PREFIX = "sluice_bench-";

  private static final String CONSUMERS = "sluice:v1:{consumers}:";
  private static final String RECORD =
      """
      {"plan":"pro","claims":{},"disabled":false,"keys":[{"id":"%s","sha256":"%s",\
      "createdAtMillis":1798876800000,"expiresAtMillis":0}]}\
      """;
  private static final int BATCH = 1_000;

  private final RedisClient client;
  private final RedisCommands<String, String> redis;

  CustomerData(RedisServer server) {
    client = RedisClient.create(server.url());
    redis = client.connect().sync();
  }

  /** Numbers them from 1, on the plan {@code pro}. */
  void addConsumers(int count) {
    for (int first = 1; first <= count; first += BATCH) {
      Map<String, String> records = new HashMap<>();
      Map<String, String> owners = new HashMap<>();
      for (int n = first; n < first + BATCH && n <= count; n++) {
        String hash = Digest.hex((KEY_PREFIX + n).getBytes(UTF_8));
        records.put(idOf(n), RECORD.formatted(hash.substring(0, 16), hash));
        owners.put(hash, idOf(n));
      }
      addIndexed(CONSUMERS + "records", CONSUMERS + "index", records);
      redis.hset(CONSUMERS + "owners", owners);
    }
    redis.zadd(CONSUMERS + "log", 1, "1 loaded");
  }

  /** Gives the first so many consumers usage on every day of the month. */
  void addUsage(int consumers, YearMonth month) {
    String days =
        IntStream.rangeClosed(1, month.lengthOfMonth())
            .mapToObj(day -> ";" + day + ",1234,1234,0")
            .collect(Collectors.joining());
    IntStream.rangeClosed(1, consumers)
        .mapToObj(CustomerData::idOf)
        .collect(
            Collectors.groupingBy(
                id -> (id.hashCode() * 0x9E3779B9) >>> 26,
                Collectors.toMap(id -> id + "\0api", id -> days)))
        .forEach(
            (shard, rows) -> {
              String key = "sluice:v1:u:{" + shard + "}" + month;
              addIndexed(key, key + ":index", rows);
            });
  }

  private void addIndexed(String hash, String index, Map<String, String> fields) {
    redis.hset(hash, fields);
    redis.zadd(
        index, fields.keySet().stream().flatMap(field -> Stream.<Object>of(0.0, field)).toArray());
  }

  private static String idOf(int number) {
    return "customer-" + number;
  }

  @Override
  public void close() {
    client.shutdown();
  }
}
