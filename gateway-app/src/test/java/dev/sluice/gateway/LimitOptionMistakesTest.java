package dev.sluice.gateway;

import static dev.sluice.gateway.ServiceTest.limit;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Mistakes in {@code when}, {@code wait}, {@code label} and ShowUsage stop the start. */
class LimitOptionMistakesTest {
  private static final String THEN = "\n      - ";

  private static final Map<String, String> MISTAKES =
      Map.ofEntries(
          when("Mthod=POST", "argument 'when': unknown predicate 'Mthod'. Did you mean 'Method'?"),
          when("Method=PSOT", "predicate Method: unknown method 'PSOT'"),
          when("POST", "'POST' is not a predicate such as Method=POST,PUT"),
          when("Method=", "predicate Method: has no value"),
          when("", "argument 'when': has no value"),
          when("[]", "argument 'when': has no value"),
          when("[Method: POST]", "unknown key 'Method'. Write '- Method=POST'"),
          when("Weight=a,1", "predicate Weight: it chooses between routes"),
          when("[{name: ReadBody}]", "predicate ReadBody: 'when' decides from the request's head"),
          when("XForwardedRemoteAddr=10.0.0.0/8", "Use RemoteAddr"),
          when("RemoteAddr=office", "'office' is not an address"),
          when("Path=admin/**", "Start it with a slash"),
          when("Path=/a/{", "predicate Path: Expected close capture"),
          when("Header=X-A,(", "predicate Header: Unclosed group"),
          when("Header=X-A,b,c", "takes only [header, regexp]"),
          when("[{name: Header, args: {header: a, regex: b}}]", "Did you mean 'regexp'?"),
          when("After=tomorrow", "predicate After: "),
          Map.entry(limit("5/s", "wen: Method=GET"), "Did you mean 'when'?"),
          Map.entry(limit("5/s", "wait: 5"), "argument 'wait': '5' is not a number with a unit"),
          Map.entry(limit("5/s", "label: 'a\"b'"), "argument 'label': 'a\"b' is not 1 to 40"),
          Map.entry(
              limit("5/s", "when: Method=GET", "name: api")
                  + THEN
                  + limit("5/s", "when: Method=PUT", "name: api", "label: writes"),
              "such as 'name: api-writes'"),
          Map.entry(
              "ConcurrencyLimit=9"
                  + THEN
                  + Routes.filter("ConcurrencyLimit", "max: 1", "when: Method=PUT"),
              "'when' does not separate slots"),
          Map.entry("ShowUsage", "List Authenticate before it"),
          Map.entry(
              "Authenticate" + THEN + "ShowUsage" + THEN + "StripPrefix=1",
              "must be the route's last filter"));

  private static Map.Entry<String, String> when(String yaml, String message) {
    return Map.entry(limit("5/s", "when: " + yaml), message);
  }

  private static String errorsIn(Routes routes) {
    String location =
        "--spring.config.location=" + TestGateway.save(routes.yaml().getBytes(UTF_8)).toUri();
    return String.valueOf(
        catchThrowable(() -> ConfigurationCheck.run(SluiceApplication.application(), location))
            .getMessage());
  }

  @Test
  void eachIsNamedWithItsRoute() {
    List<String> filters = List.copyOf(MISTAKES.keySet());
    Routes routes = Routes.to("no://op");
    filters.forEach(filter -> routes.add("/r" + filters.indexOf(filter), filter));

    List<String> errors = errorsIn(routes).lines().toList();
    for (String filter : filters) {
      assertThat(errors)
          .as(filter)
          .filteredOn(line -> line.contains("Route 'r" + filters.indexOf(filter) + "': "))
          .singleElement()
          .asString()
          .contains(MISTAKES.get(filter));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      value = {
        "ordrs; unknown RateLimit name 'ordrs'. Did you mean 'orders'?",
        "orders, tenants; 'tenants' has no limit to show"
      })
  void showUsageNamesOnlyLimitsThatAreTheCallersOwn(String names, String message) {
    Routes routes =
        Routes.to("no://op")
            .add("/me", "Authenticate", "ShowUsage=" + names)
            .add("/orders", "Authenticate", "RateLimit=5/s")
            .add("/tenants", limit("5/s", "key: header:X-Tenant"));
    assertThat(errorsIn(routes)).contains("Route 'me': filter ShowUsage: " + message);
  }
}
