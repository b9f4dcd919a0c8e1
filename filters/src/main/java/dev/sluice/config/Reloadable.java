package dev.sluice.config;

/** A bean that follows the settings when the service reloads its configuration. */
public interface Reloadable {
  /** Throws {@link ConfigurationMistake}, or returns what puts the settings into effect. */
  Runnable prepare(SluiceProperties properties);
}
