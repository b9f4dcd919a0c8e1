package dev.sluice.config;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Turns a {@link ConfigurationMistake} at start-up into a few lines without a stack trace. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class MistakeAnalyzer extends AbstractFailureAnalyzer<ConfigurationMistake> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, ConfigurationMistake mistake) {
    return new FailureAnalysis(mistake.getMessage(), "Correct the configuration.", mistake);
  }
}
