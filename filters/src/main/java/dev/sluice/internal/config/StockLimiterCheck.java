package dev.sluice.internal.config;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.core.ConfigurationException;
import dev.sluice.internal.config.RouteOutline.Step;
import java.util.HashMap;
import java.util.Map;
import org.springframework.cloud.gateway.filter.factory.RequestRateLimiterGatewayFilterFactory;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.cloud.gateway.filter.ratelimit.PrincipalNameKeyResolver;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.cloud.gateway.support.ConfigurationService;

/** Checks Gateway's own RequestRateLimiter in the service, where only Authenticate has users. */
record StockLimiterCheck(RequestRateLimiterGatewayFilterFactory factory) {
  /** Gateway binds these only when it builds the route, which is too late for a reload. */
  static void checkRates(Map<String, String> arguments, ConfigurationService binder) {
    String prefix = RedisRateLimiter.CONFIGURATION_PROPERTY_NAME;
    Map<String, Object> rates = new HashMap<>(arguments);
    rates.keySet().removeIf(name -> !name.startsWith(prefix + "."));
    if (!rates.isEmpty() && rates.values().stream().noneMatch(StockLimiterCheck::isExpression)) {
      binder.with(new RedisRateLimiter.Config()).name(prefix).normalizedProperties(rates).bind();
    }
  }

  private static boolean isExpression(Object value) {
    return value.toString().strip().startsWith("#{");
  }

  void check(Step step, RouteOutline route) {
    if (!(step.settings() instanceof RequestRateLimiterGatewayFilterFactory.Config config)) {
      return;
    }
    KeyResolver resolver =
        requireNonNullElse(config.getKeyResolver(), factory.getDefaultKeyResolver());
    if (!(resolver instanceof PrincipalNameKeyResolver)) {
      return;
    }
    if (route.isAheadOf(FilterOrder.AUTHENTICATE)) {
      throw new ConfigurationException(
          "it reads the user before Authenticate has verified it. List it after Authenticate.");
    }
    if (requireNonNullElse(config.getDenyEmptyKey(), factory.isDenyEmptyKey())
        && route.before().stream().map(Step::name).noneMatch(FilterOrder.AUTHENTICATE::equals)) {
      throw new ConfigurationException(
          "it counts by user, and would refuse every request. List Authenticate before it, or"
              + " replace it with RateLimit.");
    }
  }
}
