package dev.sluice.internal.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.cloud.gateway.handler.predicate.PredicateDefinition;
import org.springframework.cloud.gateway.route.RouteDefinition;

class ForwardTargetsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Path=/sorry               | /sorry/    | true
          Path=/sorry/              | /sorry     | true
          Path=/sorry               | /sorry/a   | false
          Path=/a/**, /sorry/{why}  | /sorry/a   | true
          Path=/sor*/a              | /sorry/a   | true
          Path=/sorry/**            | /sorry     | true
          Path=/**                  | /sorry/a   | true
          Path=/                    | /          | true
          Host=a.example            | /sorry     | true
          Path=/sorry/**;Path=/*/a  | /sorry/b   | false
          Path=/other/**            | /sorry     | false
          """)
  void findsTheRouteThatMayTakeAPath(String predicates, String path, boolean expected) {
    RouteDefinition route = new RouteDefinition();
    route.setPredicates(
        Arrays.stream(predicates.split(";", -1)).map(PredicateDefinition::new).toList());
    ForwardTargets targets = new ForwardTargets(List.of(route));
    assertThat(targets.anyMayTake(path, any -> true)).isEqualTo(expected);
    assertThat(targets.anyMayTake(path, none -> false)).isFalse();
  }
}
