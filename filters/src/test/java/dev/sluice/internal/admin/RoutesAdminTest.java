package dev.sluice.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.cloud.gateway.handler.predicate.PredicateDefinition;

class RoutesAdminTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Path=/a/**, /b        | Path=/a/**, /b
          Header=X-Key, hunter2 | Header=X-Key
          Query=key, hunter2    | Query=key
          Cookie=id, hunter2    | Cookie=id
          Custom=hunter2        | Custom
          """)
  void aPredicateShowsOnlyWhatIsKnownToBeSafe(String written, String shown) {
    assertThat(RoutesAdmin.textOf(new PredicateDefinition(written))).isEqualTo(shown);
  }

  @Test
  void theLongFormHidesItsValueInAnyOrder() {
    PredicateDefinition header = new PredicateDefinition();
    header.setName("Header");
    header.addArg("regexp", "hunter2");
    header.addArg("header", "X-Key");
    assertThat(RoutesAdmin.textOf(header)).isEqualTo("Header=X-Key");
  }

  @ParameterizedTest
  @CsvSource({
    "https://me:hunter2@api.example/hunter2?k=hunter2, https://api.example",
    "lb:ws://me:hunter2@chat, lb:ws://chat",
    "forward:/hunter2, forward:",
    "no://op,"
  })
  void anUpstreamShowsItsServerAlone(URI uri, String shown) {
    assertThat(RoutesAdmin.upstreamOf(uri)).isEqualTo(shown);
  }
}
