package dev.sluice.gateway;

import java.nio.charset.CharacterCodingException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.yaml.snakeyaml.error.YAMLException;

/** Turns a file that is not YAML into a few lines without a stack trace. */
final class YamlFailureAnalyzer extends AbstractFailureAnalyzer<YAMLException> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, YAMLException cause) {
    if (cause.getCause() instanceof CharacterCodingException) {
      return new FailureAnalysis(
          "The configuration file is not UTF-8 text.", "Save it as UTF-8.", cause);
    }
    return new FailureAnalysis(
        "The configuration file is not valid YAML: " + cause.getMessage(),
        "Correct the file.",
        cause);
  }
}
