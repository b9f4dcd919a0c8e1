package dev.sluice.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.OnStoreFailure;
import dev.sluice.core.ratelimit.RateLimiterConfig;
import dev.sluice.core.ratelimit.RateLimiters;
import dev.sluice.internal.config.RouteOutline;
import dev.sluice.internal.config.SluiceFilterFactory;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.TestGateway;
import java.net.URI;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;

/** Routes that are written in Java. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RateLimitFilterBuilderTest {
  @AutoClose
  private final TestGateway gateway =
      TestGateway.start(
          new SpringApplication(JavaRoutes.class),
          "",
          Map.of("sluice.store", "memory", "sluice.trusted-proxies", "127.0.0.1"));

  @EnableAutoConfiguration
  static class JavaRoutes {
    @Bean
    RouteLocator routes(RouteLocatorBuilder routes, RateLimitGatewayFilterFactory rateLimit) {
      GatewayFilter limit =
          rateLimit
              .builder("orders", "4/day fixed-window")
              .name("shop")
              .key("header:X-Tenant")
              .showKey(true)
              .cost(2)
              .planFrom("header:X-Plan")
              .plan("pro 1.2", "100/day")
              .ignoreCase(true)
              .exempt("monitor", "192.0.2.0/24")
              .settleFromHeader("X-Used")
              .refund("5xx", "404")
              .ban("20/min", Duration.ofMinutes(10))
              .shadow(false)
              .zone(ZoneId.of("Europe/Berlin"))
              .rejection(HttpStatus.FORBIDDEN, MediaType.TEXT_PLAIN, "Later")
              .onStoreFailure(OnStoreFailure.DENY)
              .localTier(false)
              .when("Method=GET,HEAD", "Path=/x")
              .maxWait(Duration.ofMillis(1))
              .label("shop")
              .build();
      return routes
          .routes()
          .route("orders", route -> route.path("/**").filters(f -> f.filter(limit)).uri("no://op"))
          .build();
    }
  }

  private Http.Reply get(String tenant, String plan) {
    return gateway.http().get("/x", "X-Tenant", tenant, "X-Plan", plan);
  }

  @Test
  void theFilterHasTheArgumentsThatWereSet() {
    assertThat(get("a", "free").header("X-RateLimit-Remaining")).isEqualTo("2");
    assertThat(get("b", "pro 1.2").header("X-RateLimit-Remaining")).isEqualTo("98");
    assertThat(get("monitor", "free").header("X-RateLimit-Remaining")).isNull();

    assertThat(get("c", "free").header("RateLimit")).startsWith("\"shop_per_day\"");
    assertThat(gateway.http().get("/y").header("RateLimit")).isNull();
    assertThat(gateway.http().post("/x", "").header("RateLimit")).isNull();

    RateLimiterConfig config =
        RateLimiterConfig.of("4/day fixed-window")
            .withKeySource("header:X-Tenant")
            .withZone(ZoneId.of("Europe/Berlin"));
    gateway.bean(RateLimiters.class).named("shop", config).tryAcquireBlocking("a", 2);
    Http.Reply refused = get("A", "free");
    assertThat(List.of(refused.status(), refused.text())).containsExactly(403, "Later");
  }

  private RateLimitGatewayFilterFactory factory() {
    return gateway.bean(RateLimitGatewayFilterFactory.class);
  }

  private RateLimitSettings settings(UnaryOperator<RateLimitFilterBuilder> arguments) {
    GatewayFilter filter = arguments.apply(factory().builder("ai", "5/min")).build();
    Route route =
        Route.async().id("ai").uri("no://op").predicate(any -> true).filter(filter).build();
    return SluiceFilterFactory.settingsOn(route, RateLimitSettings.class).findFirst().orElseThrow();
  }

  @Test
  void costsThatTheResponseStatesCanBeSetButNotDecidedForAnotherProxy() {
    RateLimitSettings tokens =
        settings(limit -> limit.costInLlmTokens().defaultOutput(7).requestUsage(false));
    RateLimitSettings stated = settings(limit -> limit.settleFromBody("/usage/units"));

    assertThat(tokens.cost()).isEqualTo(new LlmTokens(7, false));
    assertThat(stated.settlement().body()).isNotNull();
    assertThat(factory().obstacleToDeciding(tokens)).contains("'cost: llm-tokens' needs");
    assertThat(factory().obstacleToDeciding(stated)).contains("need the response");
  }

  @Test
  void aTokenBudgetIsRefusedBeforeDeferAndUnderARequestLimitsName() {
    RateLimitSettings tokens = settings(RateLimitFilterBuilder::costInLlmTokens);
    List<RouteOutline.Step> defer = List.of(new RouteOutline.Step("Defer", ""));
    List<RouteOutline.Step> requests =
        List.of(new RouteOutline.Step("RateLimit", settings(limit -> limit.key("ip"))));
    URI uri = URI.create("no://op");

    assertThatThrownBy(
            () -> factory().check(tokens, new RouteOutline(uri, Set.of(), List.of(), defer)))
        .hasMessageContaining("Defer answers before");
    assertThatThrownBy(
            () -> factory().check(tokens, new RouteOutline(uri, Set.of(), requests, List.of())))
        .hasMessageContaining("'name: ai:requests'");
  }

  @Test
  void argumentsAreCheckedAsInYaml() {
    RateLimitGatewayFilterFactory rateLimit = factory();
    assertThatThrownBy(rateLimit.builder("orders", "5/min").costFrom("heder:X-Cost")::build)
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContainingAll("Route 'orders'", "argument 'cost'", "Did you mean 'header'?");
    assertThatThrownBy(rateLimit.builder("orders", "5/min").key(null)::build)
        .hasMessageContaining("argument 'key': has no value");
  }
}
