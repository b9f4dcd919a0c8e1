package dev.sluice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ratelimit.RateLimitGatewayFilterFactory;
import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.RedisServer;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import dev.sluice.testkit.Upstream;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.cloud.gateway.config.HttpClientCustomizer;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/** The library in somebody else's gateway, which knows nothing of the Sluice service. */
class GuestLibraryTest {
  private static final Map<String, String> MEMORY = Map.of("sluice.store", "memory");

  @AutoClose private final Upstream upstream = Upstream.start();

  @EnableAutoConfiguration
  static class PlainGateway {}

  @SpringBootConfiguration
  @EnableAutoConfiguration
  static class TheirGateway {
    @Bean
    KeyResolver tenant() {
      return exchange -> Mono.justOrEmpty(exchange.getRequest().getHeaders().getFirst("X-Tenant"));
    }

    /** Stands where Spring Security's filter chain would. */
    @Bean
    WebFilter login() {
      return (exchange, chain) -> {
        String name = exchange.getRequest().getHeaders().getFirst("X-Login");
        Principal user =
            name == null
                ? new AnonymousAuthenticationToken(
                    "key", "anonymous", AuthorityUtils.createAuthorityList("ANY"))
                : UsernamePasswordAuthenticationToken.authenticated(name, "", List.of());
        return chain.filter(exchange.mutate().principal(Mono.just(user)).build());
      };
    }

    /** Without an order, it stands just ahead of the routing filter. */
    @Bean
    GlobalFilter signing() {
      return (exchange, chain) ->
          chain.filter(
              exchange.mutate().request(request -> request.header("X-Signed", "yes")).build());
    }

    @Bean
    HttpClientCustomizer naming() {
      return client ->
          client
              .followRedirect(true)
              .doOnRequest((request, connection) -> request.header("X-Gateway", "theirs"));
    }

    @Bean
    RouteLocator coded(RouteLocatorBuilder routes, RateLimitGatewayFilterFactory rateLimit) {
      GatewayFilter limit = rateLimit.apply("coded", arguments -> arguments.put("limits", "1/day"));
      return routes
          .routes()
          .route(
              "coded",
              route ->
                  route.path("/coded").filters(filters -> filters.filter(limit)).uri("no://op"))
          .build();
    }
  }

  private static TestGateway start(String yaml, Map<String, String> settings) {
    return TestGateway.start(new SpringApplication(TheirGateway.class), yaml, settings);
  }

  private static List<Integer> statuses(Http http, int count, String path, String... headers) {
    return IntStream.range(0, count).mapToObj(i -> http.get(path, headers).status()).toList();
  }

  @Test
  void limitsByTheirPrincipalsAndResolversBesideTheStockLimiter() {
    String stock =
        Routes.filter(
            "RequestRateLimiter",
            "redis-rate-limiter.replenishRate: 1",
            "redis-rate-limiter.burstCapacity: 5");
    Routes routes =
        Routes.to(upstream)
            .add("/users", "RateLimit=1/day")
            .add("/tenants", Routes.filter("RateLimit", "limits: 1/day", "key: bean:tenant"))
            .add("/stock", stock);
    try (RedisServer redis = RedisServer.start();
        TestGateway gateway = start(routes.yaml(), redis.settings())) {
      Http http = gateway.http();
      assertThat(statuses(http, 2, "/users", "X-Login", "ann")).containsExactly(200, 429);
      assertThat(statuses(http, 2, "/users", "X-Login", "bob")).containsExactly(200, 429);
      assertThat(statuses(http, 2, "/tenants", "X-Tenant", "a")).containsExactly(200, 429);
      assertThat(statuses(http, 2, "/tenants", "X-Tenant", "b")).containsExactly(200, 429);
      assertThat(statuses(http, 2, "/coded")).containsExactly(200, 429);
      assertThat(http.get("/stock", "X-Tenant", "a").header("X-RateLimit-Remaining"))
          .isEqualTo("4");
    }
  }

  @Test
  void countsAnonymousUsersByAddressEvenWhereBootTrustsForwardedHeaders() {
    Map<String, String> settings =
        Map.of("sluice.store", "memory", "spring.main.cloud-platform", "kubernetes");
    try (TestGateway gateway =
        start(Routes.to(upstream).add("/a", "RateLimit=1/day").yaml(), settings)) {
      assertThat(gateway.http().get("/a", "X-Forwarded-For", "203.0.113.1").status())
          .isEqualTo(200);
      assertThat(gateway.http().get("/a", "X-Forwarded-For", "203.0.113.2").status())
          .isEqualTo(429);
      assertThat(gateway.http().get("/a", "X-Login", "anonymous").status()).isEqualTo(200);
    }
  }

  @Test
  void changesNoRouteThatDoesNotUseIt() {
    Routes routes =
        Routes.to(upstream)
            .add("/ours", "RateLimit=9/s")
            .add("/theirs", Routes.filter("StripPrefix", "parts: 0", "misspelt: true"));
    try (TestGateway gateway = start(routes.yaml() + "    colour: blue\n", MEMORY)) {
      gateway.http().get("/ours", "X-Sluice-User", "root");
      Http.Reply theirs = gateway.http().get("/theirs", "X-Sluice-User", "root");

      assertThat(upstream.visits("/ours").get(0).header("X-Sluice-User")).isNull();
      assertThat(upstream.visits("/theirs").get(0).header("X-Sluice-User")).isEqualTo("root");
      assertThat(theirs.header("RateLimit")).isNull();
    }
  }

  @Test
  void registersNoBeanWhenSwitchedOff() {
    new ReactiveWebApplicationContextRunner()
        .withUserConfiguration(PlainGateway.class)
        .withPropertyValues("sluice.enabled=false")
        .run(
            context ->
                assertThat(context.getBeanDefinitionNames())
                    .contains("routePredicateHandlerMapping")
                    .noneMatch(name -> name.contains("sluice") && !name.contains("PlainGateway")));
  }

  @Test
  void forwardsItsOwnRoutesWithTheirFiltersCustomizersAndLoadBalancer() {
    Routes routes =
        Routes.to("lb://orders")
            .add(
                "/ours/**",
                "ConcurrencyLimit=9",
                "PrefixPath=/v2",
                "Retry=1",
                "RemoveJsonAttributesResponseBody=visit");
    String instances = "spring.cloud.discovery.client.simple.instances.orders";
    Map<String, String> settings =
        Map.of(
            "sluice.store",
            "memory",
            instances + "[0].uri",
            "http://127.0.0.1:" + Ports.free(),
            instances + "[1].uri",
            upstream.url());
    try (TestGateway gateway = start(routes.yaml(), settings)) {
      String target = "/ours/a?interim=103&ids[]=a%20b";
      assertThat(Crowd.run(4, 1, i -> gateway.http().post(target, "{}").text())).containsOnly("{}");
      assertThat(upstream.visits("/v2/ours/a"))
          .hasSize(4)
          .allMatch(visit -> visit.uri().equals("/v2" + target))
          .allMatch(visit -> "yes".equals(visit.header("X-Signed")))
          .allMatch(visit -> "theirs".equals(visit.header("X-Gateway")));

      assertThat(gateway.http().get("/ours/b?status=503").status()).isEqualTo(503);
      assertThat(upstream.visits("/v2/ours/b")).hasSize(2);
      assertThat(gateway.http().get("/ours/d?status=302&h.Location=/moved").status())
          .isEqualTo(200);
      assertThat(upstream.visits("/moved")).hasSize(1);
      assertThat(
              gateway
                  .http()
                  .get("/ours/c?status=401", "Connection", "Upgrade", "Upgrade", "websocket")
                  .status())
          .isEqualTo(401);
    }
  }

  @Test
  void refusesToStartWhereGatewayWouldReorderItsFilters() {
    String yaml =
        Routes.to(upstream).add("/a", "RateLimit=1/s").yaml()
            + "spring.cloud.gateway.server.webflux.default-filters: ['StripPrefix=0',"
            + " 'RemoveRequestHeader=X-User']";
    assertThatThrownBy(() -> start(yaml, MEMORY))
        .hasMessageContaining(
            "would run its RateLimit before the default filter RemoveRequestHeader");
  }

  @Test
  void cannotDecideForAnotherProxy() {
    String yaml = Routes.to(upstream).add("/a", "RateLimit=1/s").yaml() + "sluice.mode: decide\n";
    assertThatThrownBy(() -> start(yaml, MEMORY))
        .hasMessageContaining("The library has no such mode");
  }

  @Test
  void refusesAMisspeltKeyInARouteThatUsesIt() {
    String yaml =
        Routes.to(upstream).add("/a", "RateLimit=1/s").yaml().replace("filters:", "filter:");
    assertThatThrownBy(() -> start(yaml, MEMORY)).hasMessageContaining("Did you mean 'filters'?");
  }
}
