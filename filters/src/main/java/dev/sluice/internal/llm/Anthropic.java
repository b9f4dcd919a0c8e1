package dev.sluice.internal.llm;

import static java.util.Map.entry;

import java.util.List;
import java.util.Map;

/** Anthropic's Messages API. */
final class Anthropic implements ApiFormat {
  @Override
  public Map<String, Operation> operations() {
    return Map.of(
        "/messages",
        Operation.GENERATE,
        "/messages/count_tokens",
        Operation.FREE,
        "/messages/batches",
        Operation.BATCH);
  }

  @Override
  public Map<String, Role> requestMembers() {
    return Map.ofEntries(
        entry("/messages", Role.INPUT),
        entry("/system", Role.INPUT),
        entry("/tools", Role.INPUT),
        entry("/output_config", Role.INPUT),
        entry("/max_tokens", Role.OUTPUT_CAP));
  }

  @Override
  public List<String> attachments() {
    return List.of("source/data", "source/url", "source/file_id");
  }

  @Override
  public List<String> usageObjects() {
    return List.of("/usage", "/message/usage");
  }

  @Override
  public List<String> usageCounts() {
    return List.of(
        "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens");
  }

  @Override
  public Map<String, Signal> signals() {
    return Map.ofEntries(
        entry("/content/*", Signal.OUTPUT),
        entry("/type=error", Signal.ERROR),
        entry("/type=ping", Signal.STATUS),
        entry("/type=message_stop", Signal.CLOSE));
  }

  @Override
  public List<String> markers() {
    return List.of("_tokens", "message_stop");
  }
}
