package dev.sluice.internal.llm;

import static java.util.Map.entry;

import java.util.List;
import java.util.Map;

/** OpenAI's chat completions, legacy completions and embeddings, and the servers that copy them. */
final class OpenAiChat implements ApiFormat {
  @Override
  public Map<String, Operation> operations() {
    return Map.of(
        "/completions",
        Operation.GENERATE,
        "/(embeddings|moderations)",
        Operation.EMBED,
        "/tokenize",
        Operation.FREE,
        "/batches",
        Operation.BATCH);
  }

  @Override
  public Map<String, Role> requestMembers() {
    return Map.ofEntries(
        entry("/messages", Role.INPUT),
        entry("/prompt", Role.INPUT),
        entry("/suffix", Role.INPUT),
        entry("/input", Role.INPUT),
        entry("/tools", Role.INPUT),
        entry("/functions", Role.INPUT),
        entry("/response_format", Role.INPUT),
        entry("/prompt/*", Role.PROMPT),
        entry("/max_tokens", Role.OUTPUT_CAP),
        entry("/max_completion_tokens", Role.OUTPUT_CAP),
        entry("/n", Role.CHOICES),
        entry("/best_of", Role.CHOICES));
  }

  @Override
  public List<String> attachments() {
    return List.of("image_url/url", "input_audio/data", "file/file_data", "file/file_id");
  }

  @Override
  public List<String> usageObjects() {
    return List.of("/usage");
  }

  @Override
  public List<String> usageCounts() {
    return List.of("prompt_tokens", "completion_tokens");
  }

  @Override
  public Map<String, Signal> signals() {
    return Map.ofEntries(
        entry("/choices/*", Signal.OUTPUT),
        entry("/error", Signal.ERROR),
        entry("/object=error", Signal.ERROR),
        entry("/usage", Signal.USAGE));
  }

  @Override
  public List<String> markers() {
    return List.of("_tokens");
  }
}
