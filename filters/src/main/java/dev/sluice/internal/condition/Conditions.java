package dev.sluice.internal.condition;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Spelling;
import dev.sluice.internal.config.Arguments;
import dev.sluice.internal.config.HttpValues;
import dev.sluice.internal.key.ClientAddresses;
import dev.sluice.internal.key.Networks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.webflux.autoconfigure.WebFluxProperties;
import org.springframework.cloud.gateway.handler.predicate.RoutePredicateFactory;
import org.springframework.cloud.gateway.support.ConfigurationService;
import org.springframework.cloud.gateway.support.NameUtils;
import org.springframework.cloud.gateway.support.ShortcutConfigurable.ShortcutType;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;

/**
 * Builds a {@link Condition} with Gateway's predicate factories.
 *
 * <p>A request that a route's predicate misses is not served by the route, but one that {@code
 * when} misses is served without its limit. So Path, Method and Host accept every spelling that an
 * upstream might, and RemoteAddr tests the address that {@link ClientAddresses} finds.
 */
public final class Conditions {
  /** The argument, for a filter factory's list of names. */
  public static final String ARGUMENT = "when" + Arguments.NESTED;

  private static final Map<String, String> UNUSABLE =
      Map.of(
          "Weight", "it chooses between routes, so it works only on a route.",
          "ReadBody", "'when' decides from the request's head, and reads no body.",
          "XForwardedRemoteAddr",
              "clients can forge that header. Use RemoteAddr, which follows"
                  + " sluice.trusted-proxies.");

  private static final Pattern TRAILING_DOT_AND_PORT = Pattern.compile("\\.?(:\\d*)?$");

  private final BeanFactory beans;
  private final ClientAddresses addresses;

  /** The beans are looked up on use: they are missing where Gateway is switched off. */
  public Conditions(BeanFactory beans, ClientAddresses addresses) {
    this.beans = beans;
    this.addresses = addresses;
  }

  public Condition read(Arguments arguments) {
    return arguments.nested("when", this::parse).orElse(Condition.ALWAYS);
  }

  private Condition parse(Map<String, String> flattened) {
    Map<String, RoutePredicateFactory<?>> factories = new TreeMap<>();
    beans
        .getBeanProvider(RoutePredicateFactory.class)
        .forEach(factory -> factories.put(factory.name(), factory));
    List<Predicate<ServerWebExchange>> predicates = new ArrayList<>();
    for (WrittenPredicate written : WrittenPredicate.readAll(flattened, factories.keySet())) {
      RoutePredicateFactory<?> factory = factories.get(written.name());
      if (factory == null) {
        factories.keySet().removeAll(UNUSABLE.keySet());
        throw Spelling.unknown("predicate", written.name(), factories.keySet());
      }
      try {
        predicates.add(build(factory, written));
      } catch (RuntimeException mistake) {
        String cause = NestedExceptionUtils.getMostSpecificCause(mistake).getMessage();
        throw new ConfigurationException(String.valueOf(cause)).at("predicate " + written.name());
      }
    }
    return new Condition(List.copyOf(predicates));
  }

  private Predicate<ServerWebExchange> build(
      RoutePredicateFactory<?> factory, WrittenPredicate written) {
    String obstacle = UNUSABLE.get(written.name());
    if (obstacle != null) {
      throw new ConfigurationException(obstacle);
    }
    if (written.arguments().isEmpty() && !factory.shortcutFieldOrder().isEmpty()) {
      throw new ConfigurationException("has no value.");
    }
    return switch (written.name()) {
      case "Path" -> AnyPathSpelling.parse(written.values(), basePath());
      case "Method" -> anyMethodSpelling(written.values());
      case "Host" -> anyHostSpelling(factory, written.values());
      case "RemoteAddr" -> clientIn(Networks.parse(written.values()));
      default -> {
        Predicate<ServerWebExchange> stock = bind(factory, written.arguments());
        yield exchange -> stock.test(new Scratch(exchange, exchange.getRequest()));
      }
    };
  }

  private <C> Predicate<ServerWebExchange> bind(
      RoutePredicateFactory<C> factory, Map<String, String> arguments) {
    Arguments.requireKnown(factory, arguments.keySet());
    List<String> fields = factory.shortcutFieldOrder();
    if (factory.shortcutType() == ShortcutType.DEFAULT
        && arguments.containsKey(NameUtils.generateName(fields.size()))) {
      throw new ConfigurationException(
          "takes only %s, but has %s.".formatted(fields, arguments.values()));
    }
    ConfigurationService binder = beans.getBean(ConfigurationService.class);
    C config = binder.with(factory).name(factory.name()).properties(arguments).bind();
    try {
      return factory.apply(config);
    } catch (UnsupportedOperationException onlyAsync) {
      throw new ConfigurationException("it is asynchronous, and 'when' decides at once.");
    }
  }

  private String basePath() {
    WebFluxProperties web =
        beans.getBeanProvider(WebFluxProperties.class).getIfAvailable(WebFluxProperties::new);
    return requireNonNullElse(web.getBasePath(), "");
  }

  /** GET covers HEAD, for which most upstreams do the same work. */
  private static Predicate<ServerWebExchange> anyMethodSpelling(List<String> names) {
    Set<HttpMethod> methods = new HashSet<>(HttpValues.methods(String.join(",", names)));
    if (methods.contains(HttpMethod.GET)) {
      methods.add(HttpMethod.HEAD);
    }
    return exchange ->
        methods.contains(
            HttpMethod.valueOf(exchange.getRequest().getMethod().name().toUpperCase(Locale.ROOT)));
  }

  /** Any letter case, with or without a trailing dot; and any port, unless a pattern has one. */
  private Predicate<ServerWebExchange> anyHostSpelling(
      RoutePredicateFactory<?> factory, List<String> patterns) {
    Map<String, String> arguments = new LinkedHashMap<>();
    for (String pattern : patterns) {
      arguments.put(NameUtils.generateName(arguments.size()), pattern.toLowerCase(Locale.ROOT));
    }
    Predicate<ServerWebExchange> stock = bind(factory, arguments);
    return exchange -> {
      String sent = exchange.getRequest().getHeaders().getFirst(HttpHeaders.HOST);
      String host = requireNonNullElse(sent, "").toLowerCase(Locale.ROOT);
      return stock.test(withHost(exchange, host))
          || stock.test(withHost(exchange, TRAILING_DOT_AND_PORT.matcher(host).replaceFirst("")));
    };
  }

  private static ServerWebExchange withHost(ServerWebExchange exchange, String host) {
    HttpHeaders headers = new HttpHeaders();
    headers.set(HttpHeaders.HOST, host);
    return new Scratch(
        exchange,
        new ServerHttpRequestDecorator(exchange.getRequest()) {
          @Override
          public HttpHeaders getHeaders() {
            return headers;
          }
        });
  }

  private Predicate<ServerWebExchange> clientIn(Networks networks) {
    return exchange -> networks.contains(addresses.of(exchange.getRequest()));
  }

  /** What a predicate records, such as template variables, goes into a copy of the attributes. */
  private static final class Scratch extends ServerWebExchangeDecorator {
    private final ServerHttpRequest request;
    private @Nullable Map<String, Object> attributes;

    Scratch(ServerWebExchange exchange, ServerHttpRequest request) {
      super(exchange);
      this.request = request;
    }

    @Override
    public ServerHttpRequest getRequest() {
      return request;
    }

    @Override
    public Map<String, Object> getAttributes() {
      if (attributes == null) {
        attributes = new HashMap<>(super.getAttributes());
      }
      return attributes;
    }
  }
}
