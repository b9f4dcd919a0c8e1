package dev.sluice.internal.key;

import dev.sluice.internal.http.ReservedHeaders;
import java.security.Principal;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;

/** A user whom {@code Authenticate} has verified. */
public final class Identity implements Principal {
  public static final String SUBJECT = "sub";
  public static final String PLAN = "plan";

  private static final String ATTRIBUTE = Identity.class.getName();

  private final String name;
  private final String headerValue;
  private final Map<String, Object> claims;

  public Identity(String name, Map<String, Object> claims) {
    this.name = name;
    this.headerValue = ReservedHeaders.encode(name);
    this.claims = claims;
  }

  /**
   * The user of an API key, who has the claims {@code sub} and, unless it is empty, {@code plan}.
   */
  public static Identity of(String name, String plan, Map<String, Object> claims) {
    Map<String, Object> all = new LinkedHashMap<>(claims);
    all.put(SUBJECT, name);
    if (!plan.isEmpty()) {
      all.put(PLAN, plan);
    }
    return new Identity(name, Collections.unmodifiableMap(all));
  }

  /** The request's user, once verified. Filters ahead of {@code Authenticate} then see it too. */
  public static @Nullable Identity of(ServerWebExchange exchange) {
    return exchange.getAttribute(ATTRIBUTE);
  }

  public void attachTo(ServerWebExchange exchange) {
    exchange.getAttributes().put(ATTRIBUTE, this);
  }

  /** This user with another's claims, which replace those of the same name in any letter case. */
  public Identity overriddenBy(Identity other) {
    Set<String> replaced = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    replaced.addAll(other.claims.keySet());
    Map<String, Object> merged = new LinkedHashMap<>(claims);
    merged.keySet().removeIf(replaced::contains);
    merged.putAll(other.claims);
    if (claims.containsKey(SUBJECT)) {
      merged.put(SUBJECT, claims.get(SUBJECT)); // Another claim may be the one that names the user.
    }
    return new Identity(name, Collections.unmodifiableMap(merged));
  }

  public String name() {
    return name;
  }

  @Override
  public String getName() {
    return name;
  }

  /** The name, encoded for {@code X-Sluice-User}. */
  public String headerValue() {
    return headerValue;
  }

  public Map<String, Object> claims() {
    return claims;
  }

  /** The claim {@code plan}, or the empty string. */
  public String plan() {
    return claims.get(PLAN) instanceof String plan ? plan : "";
  }

  @Override
  public String toString() {
    return name;
  }
}
