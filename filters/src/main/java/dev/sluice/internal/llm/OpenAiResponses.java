package dev.sluice.internal.llm;

import static java.util.Map.entry;

import java.util.List;
import java.util.Map;

/** OpenAI's Responses API. */
final class OpenAiResponses implements ApiFormat {
  @Override
  public Map<String, Operation> operations() {
    return Map.of(
        "/responses(/compact)?",
        Operation.GENERATE,
        "/responses/(input_tokens|[^/]+/cancel)",
        Operation.FREE);
  }

  @Override
  public Map<String, Role> requestMembers() {
    return Map.ofEntries(
        entry("/input", Role.INPUT),
        entry("/instructions", Role.INPUT),
        entry("/prompt", Role.INPUT),
        entry("/tools", Role.INPUT),
        entry("/text", Role.INPUT),
        entry("/max_output_tokens", Role.OUTPUT_CAP));
  }

  @Override
  public List<String> attachments() {
    return List.of(
        "content/image_url",
        "content/file_data",
        "content/file_id",
        "content/file_url",
        "output/image_url",
        "output/file_data",
        "input/result");
  }

  @Override
  public List<String> usageObjects() {
    return List.of("/usage", "/response/usage");
  }

  @Override
  public List<String> usageCounts() {
    return List.of("input_tokens", "output_tokens");
  }

  @Override
  public Map<String, Signal> signals() {
    return Map.ofEntries(
        entry("/output/*", Signal.OUTPUT),
        entry("/response/output/*", Signal.OUTPUT),
        entry("/error", Signal.ERROR),
        entry("/type=error", Signal.ERROR),
        entry("/response/error", Signal.ERROR),
        entry("/type=response.created", Signal.STATUS),
        entry("/type=response.queued", Signal.STATUS),
        entry("/type=response.in_progress", Signal.STATUS),
        entry("/type=response.completed", Signal.CLOSE),
        entry("/type=response.incomplete", Signal.CLOSE),
        entry("/type=response.failed", Signal.CLOSE),
        entry("/status=queued", Signal.PENDING),
        entry("/status=in_progress", Signal.PENDING));
  }

  @Override
  public List<String> markers() {
    return List.of("_tokens");
  }
}
