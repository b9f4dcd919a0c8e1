package dev.sluice.internal.llm;

import static java.util.Map.entry;

import java.util.List;
import java.util.Map;

/** Google's Gemini API, which takes a request's names in camel case or snake case. */
final class Gemini implements ApiFormat {
  @Override
  public Map<String, Operation> operations() {
    return Map.of(
        ":(stream)?generatecontent",
        Operation.GENERATE,
        ":(embedcontent|batchembedcontents)",
        Operation.EMBED,
        ":(count|compute)tokens",
        Operation.FREE,
        ":(batchgeneratecontent|asyncbatchembedcontent)",
        Operation.BATCH);
  }

  @Override
  public Map<String, Role> requestMembers() {
    return Map.ofEntries(
        entry("/contents", Role.INPUT),
        entry("/content", Role.INPUT),
        entry("/requests", Role.INPUT),
        entry("/systemInstruction", Role.INPUT),
        entry("/tools", Role.INPUT),
        entry("/generationConfig", Role.INPUT),
        entry("/generationConfig/maxOutputTokens", Role.OUTPUT_CAP),
        entry("/generationConfig/max_output_tokens", Role.OUTPUT_CAP),
        entry("/generation_config/maxOutputTokens", Role.OUTPUT_CAP),
        entry("/generation_config/max_output_tokens", Role.OUTPUT_CAP),
        entry("/generationConfig/candidateCount", Role.CHOICES));
  }

  @Override
  public List<String> attachments() {
    return List.of("inlineData/data", "fileData/fileUri");
  }

  @Override
  public List<String> usageObjects() {
    return List.of("/usageMetadata");
  }

  @Override
  public List<String> usageCounts() {
    return List.of("totalTokenCount");
  }

  @Override
  public Map<String, Signal> signals() {
    return Map.ofEntries(
        entry("/candidates/*", Signal.OUTPUT),
        entry("/error", Signal.ERROR),
        entry("/candidates/*/finishReason", Signal.CLOSE),
        entry("/promptFeedback/blockReason", Signal.CLOSE));
  }

  @Override
  public List<String> markers() {
    return List.of("TokenCount", "finishReason");
  }
}
