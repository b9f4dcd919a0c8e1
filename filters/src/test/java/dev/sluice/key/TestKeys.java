package dev.sluice.key;

import java.util.List;
import org.springframework.beans.factory.support.StaticListableBeanFactory;

/** Key sources, without a gateway. */
public final class TestKeys {
  private TestKeys() {}

  public static KeySource source(String text) {
    return new KeySources(
            new ClientAddresses(Networks.parse(List.of())), new StaticListableBeanFactory())
        .parse(text, false);
  }
}
