package dev.sluice.gateway;

import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.YamlProcessor;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.core.NestedExceptionUtils;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;

/** Turns a file that is not YAML into a few lines without a stack trace. */
final class YamlFailureAnalyzer implements FailureAnalyzer {
  @Override
  public @Nullable FailureAnalysis analyze(Throwable failure) {
    Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
    if (cause instanceof CharacterCodingException) {
      return new FailureAnalysis(
          "The configuration file is not UTF-8 text.", "Save it as UTF-8.", cause);
    }
    if (cause instanceof YAMLException) {
      return new FailureAnalysis(
          "The configuration file is not valid YAML: "
              + cause.getMessage()
              + (isNearNoBreakSpace(cause)
                  ? "A no-break space is near there. Replace it with a plain one."
                  : ""),
          "Correct the file.",
          cause);
    }
    if (cause instanceof ClassCastException
        && Arrays.stream(cause.getStackTrace())
            .anyMatch(frame -> frame.getClassName().equals(YamlProcessor.class.getName()))) {
      return new FailureAnalysis(
          "A key in the configuration file reads as a number or as true or false.",
          "Put it in quotes: '2': 10/s",
          cause);
    }
    return null;
  }

  /** Text from a web page has them. They look like spaces, and fail at a later line. */
  private static boolean isNearNoBreakSpace(Throwable cause) {
    return cause instanceof MarkedYAMLException marked
        && marked.getProblemMark() != null
        && Arrays.stream(marked.getProblemMark().getBuffer())
            .anyMatch(character -> character == '\u00a0');
  }
}
