package dev.sluice.bench.tools;

import java.util.List;
import java.util.stream.Stream;

/**
 * What wrk sends. Users are told apart by {@link #USER_HEADER}.
 *
 * @param prefix what the users' names start with; their rank follows
 * @param skew the user of rank r is drawn with weight 1 / r^skew
 * @param headers further ones, each as {@code Name: value}
 */
public record Traffic(
    String prefix, int users, double skew, int connections, Kind kind, List<String> headers) {
  public static final String USER_HEADER = "X-User";
  public static final String DELIVER_AFTER = "Deliver-After";
  public static final String ORDER = "{\"item\": \"ticket\", \"count\": 1}";
  public static final int CONNECTIONS = 64;
  public static final Traffic ONE_USER = even(1);

  /** The sort of request, as traffic.lua knows it. */
  public enum Kind {
    GET,
    GET_NUMBERED_PATH,
    GET_WITH_API_KEY,
    POST,
    POST_PROMPT,
    POST_8_KB,
    POST_WITH_NEW_KEY,
    POST_WITH_SAME_KEY
  }

  public static Traffic even(int users) {
    return new Traffic("user-", users, 0, CONNECTIONS, Kind.GET, List.of());
  }

  public static Traffic zipf(int users) {
    return new Traffic("zipf-", users, 1, CONNECTIONS, Kind.GET, List.of());
  }

  /** Requests for Defer. */
  public static Traffic jobs(int users, String deliverAfter) {
    return new Traffic(
        "job-", users, 0, CONNECTIONS, Kind.POST, List.of(DELIVER_AFTER + ": " + deliverAfter));
  }

  /** The name that traffic.lua gives the user of this rank, from 1. */
  public String user(int rank) {
    return prefix + rank;
  }

  public Traffic over(int connections) {
    return new Traffic(prefix, users, skew, connections, kind, headers);
  }

  public Traffic of(Kind kind) {
    return new Traffic(prefix, users, skew, connections, kind, headers);
  }

  /** The same traffic with a further header, as {@code Name: value}. */
  public Traffic with(String header) {
    return new Traffic(
        prefix,
        users,
        skew,
        connections,
        kind,
        Stream.concat(headers.stream(), Stream.of(header)).toList());
  }

  /** The same traffic from other users. */
  public Traffic from(String prefix) {
    return new Traffic(prefix, users, skew, connections, kind, headers);
  }
}
