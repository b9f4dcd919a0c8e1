package dev.sluice.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/**
 * The connections to one server: one for commands and one that listens for signals. They never
 * reconnect by themselves, so no command is sent twice. A broken link is replaced as a whole.
 */
record Link(
    StatefulRedisConnection<byte[], byte[]> commands,
    StatefulRedisPubSubConnection<String, String> signals) {

  /** Sends a command. Each word is bytes, a number, or something whose text is meant. */
  Mono<Reply> send(CommandType type, List<?> words) {
    return Mono.fromFuture(() -> dispatch(type, words), true).map(Reply::new);
  }

  /** Runs a script by its digest, or by its text where the server has forgotten it. */
  Mono<Reply> run(Script script, List<String> keys, List<?> arguments) {
    return send(CommandType.EVALSHA, words(script.sha(), keys, arguments))
        .onErrorResume(
            RedisNoScriptException.class,
            e -> send(CommandType.EVAL, words(script.source(), keys, arguments)));
  }

  /** Runs a script on a slot that is on its way to this server. */
  Mono<Reply> runAsking(Script script, List<String> keys, List<?> arguments) {
    return Mono.zip(
        send(CommandType.ASKING, List.of()),
        send(CommandType.EVAL, words(script.source(), keys, arguments)),
        (ok, reply) -> reply);
  }

  Mono<Void> ping() {
    return Mono.when(
        send(CommandType.PING, List.of()), Mono.fromCompletionStage(() -> signals.async().ping()));
  }

  boolean isOpen() {
    return commands.isOpen() && signals.isOpen();
  }

  void close() {
    Dialer.hangUp(commands);
    Dialer.hangUp(signals);
  }

  private static List<Object> words(String script, List<String> keys, List<?> arguments) {
    List<Object> words = new ArrayList<>(2 + keys.size() + arguments.size());
    words.add(script);
    words.add(keys.size());
    words.addAll(keys);
    words.addAll(arguments);
    return words;
  }

  private CompletableFuture<List<Object>> dispatch(CommandType type, List<?> words) {
    CommandArgs<byte[], byte[]> args = new CommandArgs<>(ByteArrayCodec.INSTANCE);
    for (Object word : words) {
      if (word instanceof Number number) {
        args.add(number.longValue());
      } else {
        args.add(word instanceof byte[] bytes ? bytes : word.toString().getBytes(UTF_8));
      }
    }
    return commands
        .async()
        .dispatch(type, new NestedMultiOutput<>(ByteArrayCodec.INSTANCE), args)
        .toCompletableFuture();
  }
}
