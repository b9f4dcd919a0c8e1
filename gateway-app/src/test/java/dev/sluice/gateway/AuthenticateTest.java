package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jose.util.Base64URL;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import dev.sluice.core.internal.store.Digest;
import dev.sluice.testkit.Crowd;
import dev.sluice.testkit.Http;
import dev.sluice.testkit.Ports;
import dev.sluice.testkit.Routes;
import dev.sluice.testkit.TestGateway;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.security.oauth2.jwt.ReactiveJwtDecoder;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

class AuthenticateTest extends ServiceTest {
  private static final String JWT = "spring.security.oauth2.resourceserver.jwt.";
  private static final String ISSUER = "https://issuer.example";

  static final Map<String, String> API_KEYS =
      Map.of(
          "sluice.api-keys[0].user", "ann",
          "sluice.api-keys[0].plan", "Pro",
          "sluice.api-keys[0].sha256", sha256("key-of-ann"),
          "sluice.api-keys[1].user", "bob",
          "sluice.api-keys[1].sha256", sha256("key-of-bob").toUpperCase(Locale.ROOT));

  private final RSAKey original = newKey("original");
  private final AtomicReference<RSAKey> published = new AtomicReference<>(original);
  private final AtomicInteger fetches = new AtomicInteger();

  @AutoClose("disposeNow")
  private final DisposableServer issuer =
      HttpServer.create()
          .host("127.0.0.1")
          .handle(
              (request, response) -> {
                fetches.incrementAndGet();
                return response.sendString(Mono.just(new JWKSet(published.get()).toString()));
              })
          .bindNow();

  private final Routes routes =
      Routes.to(upstream)
          .add(
              "/api/**",
              "Authenticate",
              limit("1/day", "plans:", "  pro: [3/day]", "  '2': 2/day", "  tier_4: 4/day"))
          .add("/tenant/**", "Authenticate", limit("1/day", "key: claim:tenant"))
          .add("/org/**", "Authenticate", limit("1/day", "key: claim:org.id"))
          .add("/maybe/**", Routes.filter("Authenticate", "optional: true"))
          .add("/open/**");

  @AutoClose private final TestGateway gateway = trusting(issuer.port(), ADMIN);

  private TestGateway trusting(int port, Map<String, String> more) {
    return start(
        routes,
        MEMORY,
        API_KEYS,
        more,
        Map.of(
            JWT + "jwk-set-uri",
            "http://127.0.0.1:" + port + "/jwks",
            JWT + "issuer-uri",
            ISSUER,
            JWT + "audiences",
            "api"));
  }

  static String sha256(String key) {
    return HexFormat.of().formatHex(Digest.sha256().digest(key.getBytes(UTF_8)));
  }

  private static RSAKey newKey(String id) {
    try {
      return new RSAKeyGenerator(2048).keyID(id).generate();
    } catch (JOSEException e) {
      throw new AssertionError(e);
    }
  }

  private static JWTClaimsSet.Builder claims(String user) {
    return new JWTClaimsSet.Builder()
        .subject(user)
        .issuer(ISSUER)
        .audience("api")
        .expirationTime(Date.from(Instant.now().plusSeconds(600)));
  }

  private static String[] bearer(JWTClaimsSet.Builder claims, RSAKey key) {
    return bearer(claims, key, null);
  }

  private static String[] bearer(JWTClaimsSet.Builder claims, RSAKey key, JOSEObjectType type) {
    SignedJWT token =
        new SignedJWT(
            new JWSHeader.Builder(JWSAlgorithm.RS256).keyID(key.getKeyID()).type(type).build(),
            claims.build());
    try {
      token.sign(new RSASSASigner(key));
    } catch (JOSEException e) {
      throw new AssertionError(e);
    }
    return new String[] {"Authorization", "bearer " + token.serialize()};
  }

  private String[] bearer(JWTClaimsSet.Builder claims) {
    return bearer(claims, published.get());
  }

  @Test
  void eachUserGetsTheLimitsOfTheirPlan() {
    assertThat(admitted(gateway, 5, "/api/x", "X-Api-Key", "key-of-ann")).isEqualTo(3);
    assertThat(admitted(gateway, 5, "/api/x", "X-Api-Key", "key-of-bob")).isEqualTo(1);
    assertThat(
            Stream.of(2, "tier_4", "retired")
                .map(
                    plan ->
                        admitted(
                            gateway,
                            5,
                            "/api/x",
                            bearer(claims("user " + plan).claim("plan", plan)))))
        .containsExactly(2, 4, 1);
  }

  @Test
  void aConsumerGivesATokensUserItsPlanAndClaimsOrDisablesThem() {
    String[] token = bearer(claims("kim").claim("Plan", "tier_4").claim("tenant", "own"));
    admin(gateway, "POST", "consumers/kim", "{\"plan\": \"pro\", \"claims\": {\"Tenant\": \"k\"}}");
    assertThat(admitted(gateway, 5, "/api/x", token)).isEqualTo(3);
    assertThat(admitted(gateway, 1, "/tenant/x", token)).isEqualTo(1);
    assertThat(admitted(gateway, 1, "/tenant/x", bearer(claims("lou").claim("tenant", "k"))))
        .isZero();

    admin(gateway, "POST", "consumers/kim", "{\"disabled\": true}");
    assertProblem(gateway.http().get("/maybe/x", token), 403);
  }

  @Test
  void aKeyCanBeABearerTokenBesideAnIssuer() {
    admin(gateway, "POST", "consumers/max");
    String key = json(admin(gateway, "POST", "consumers/max/keys")).get("key").asString();
    assertThat(Stream.of(key, "key-of-ann", key + "x", "key-of-nobody"))
        .map(token -> gateway.http().get("/maybe/x", "Authorization", "Bearer " + token).status())
        .containsExactly(200, 200, 401, 401);
  }

  @Test
  void aClaimCanBeTheKey() {
    assertThat(
            Stream.of("cat", "dan")
                .map(
                    user ->
                        admitted(
                            gateway, 1, "/tenant/x", bearer(claims(user).claim("tenant", "t")))))
        .containsExactly(1, 0);
  }

  @Test
  void aClaimMayBeNestedAndAUserWithoutItIsCountedByName() {
    Stream<JWTClaimsSet.Builder> tokens =
        Stream.of(
            claims("eli").claim("org", Map.of("id", 7)),
            claims("fay").claim("org.id", "7").claim("org", Map.of("id", 8)),
            claims("gus"),
            claims("7"),
            claims("gus"));
    assertThat(tokens.map(claims -> admitted(gateway, 1, "/org/x", bearer(claims))))
        .containsExactly(1, 0, 1, 1, 0);
    assertThat(read(gateway, "limits/org?key=by-user:gus").get("remaining").asInt()).isZero();
  }

  @Test
  void takesAccessTokensButNoOtherType() {
    assertThat(
            Stream.of("at+jwt", "application/at+JWT", "JWT", "logout+jwt")
                .map(type -> bearer(claims("ann"), published.get(), new JOSEObjectType(type)))
                .map(token -> gateway.http().get("/maybe/x", token).status()))
        .containsExactly(200, 200, 200, 401);
  }

  @Test
  void aRefusalGivesItsReason() {
    String encrypted =
        Base64URL.encode("{\"alg\":\"RSA-OAEP\",\"enc\":\"A128GCM\"}") + ".YQ.YQ.YQ.YQ";
    Date later = Date.from(Instant.now().plusSeconds(300));
    Map.of(
            "expired", bearer(claims("eve").expirationTime(Date.from(Instant.EPOCH))),
            "used before", bearer(claims("eve").notBeforeTime(later)),
            "no exp claim", bearer(claims("eve").expirationTime(null)),
            "iss claim", bearer(claims("eve").issuer("https://other.example")),
            "aud claim", bearer(claims("eve").audience("other")),
            "no sub claim", bearer(claims(null)),
            "signature is invalid", bearer(claims("eve"), newKey(published.get().getKeyID())),
            "well-formed", new String[] {"Authorization", "Bearer " + encrypted})
        .forEach(
            (reason, token) -> {
              Http.Reply reply = gateway.http().get("/maybe/bad", token);
              assertProblem(reply, 401);
              assertThat(reply.text()).contains(reason);
              assertThat(reply.header("WWW-Authenticate"))
                  .startsWith("Bearer error=\"invalid_token\", ")
                  .contains(reason);
            });
  }

  @Test
  void unknownKeyIdsCannotFloodTheIssuer() {
    String[] token = bearer(claims("eve"), newKey("unknown"));
    int before = fetches.get();
    long startNanos = System.nanoTime();
    assertThat(Crowd.run(30, 30, i -> gateway.http().get("/maybe/bad", token).text()))
        .allMatch(problem -> problem.contains("the issuer's current keys"));
    long seconds = Duration.ofNanos(System.nanoTime() - startNanos).toSeconds();
    assertThat(fetches.get() - before).isBetween(1, (int) seconds + 2);
  }

  @Test
  void eachRefreshOfTheKeysGetsANewDecoder() {
    assertThat(gateway.bean(ReactiveJwtDecoder.class))
        .isNotSameAs(gateway.bean(ReactiveJwtDecoder.class));
  }

  @Test
  void anotherClaimCanNameTheUserAndTheAudienceCanBeWaived() {
    Map<String, String> settings =
        Map.of(
            JWT + "jwk-set-uri",
            "http://127.0.0.1:" + issuer.port() + "/jwks",
            JWT + "principal-claim-name",
            "email",
            "sluice.jwt.any-audience",
            "true");
    try (TestGateway byEmail = start(routes, MEMORY, settings)) {
      byEmail.http().get("/maybe/mail", bearer(claims("1").audience("x").claim("email", "a@b.c")));
      assertThat(upstream.visits("/maybe/mail").get(0).header("X-Sluice-User")).isEqualTo("a@b.c");
      assertProblem(byEmail.http().get("/maybe/mail", bearer(claims("1"))), 401);
    }
  }

  @Test
  void theUpstreamIsToldTheUserAsText() {
    gateway.http().get("/maybe/told", bearer(claims("zoë\r\nX-Admin: 1")));
    assertThat(upstream.visits("/maybe/told").get(0).headers("X-Sluice-User"))
        .containsExactly("zo%C3%AB%0D%0AX-Admin:%201");
  }

  @Test
  void badCredentialsAreRefusedEvenWhereNoneAreNeeded() {
    List<String[]> bad =
        List.of(
            bearer(claims("eve").expirationTime(Date.from(Instant.now().minusSeconds(600)))),
            bearer(claims("eve").issuer("https://other.example")),
            bearer(claims("eve").audience("other")),
            bearer(claims(null)),
            bearer(claims("eve"), newKey(published.get().getKeyID())),
            bearer(claims("eve"), newKey("unknown")),
            new String[] {
              "Authorization", "Bearer " + new PlainJWT(claims("eve").build()).serialize()
            },
            new String[] {"Authorization", "Bearer not.a.token"},
            new String[] {"X-Api-Key", sha256("key-of-ann")});
    for (String[] credentials : bad) {
      assertProblem(gateway.http().get("/maybe/bad", credentials), 401);
    }
    assertProblem(
        gateway.http().get("/maybe/bad", "X-Api-Key", "key-of-ann", "X-Api-Key", "key-of-bob"),
        400);
    assertThat(upstream.visits("/maybe/bad")).isEmpty();
    assertThat(gateway.http().get("/api/x").header("WWW-Authenticate")).isEqualTo("Bearer");
    assertThat(gateway.http().get("/maybe/x").status()).isEqualTo(200);
    assertThat(gateway.http().get("/open/x", bad.get(0)).status()).isEqualTo(200);
  }

  @Test
  void followsARotationOfTheIssuersKeys() {
    String[] old = bearer(claims("not yet seen")); // A token that was accepted is remembered.
    assertThat(gateway.http().get("/maybe/x", bearer(claims("ann"))).status()).isEqualTo(200);
    published.set(newKey("rotated"));
    assertThat(gateway.http().get("/maybe/x", bearer(claims("ann"))).status()).isEqualTo(200);
    assertProblem(gateway.http().get("/maybe/x", old), 401);
  }

  @Test
  void anIssuerThatIsDownIsNotTheClientsFault() {
    try (TestGateway cutOff = trusting(Ports.free(), Map.of())) {
      assertProblem(cutOff.http().get("/maybe/x", bearer(claims("ann"))), 503);
    }
  }
}
