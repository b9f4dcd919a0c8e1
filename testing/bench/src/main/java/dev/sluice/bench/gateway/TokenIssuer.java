package dev.sluice.bench.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.bench.harness.GatewayConfig;
import dev.sluice.bench.tools.Workspace;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;

/** Signs RS256 tokens, and configures a gateway to accept them. */
final class TokenIssuer {
  private static final String SETTINGS = "spring.security.oauth2.resourceserver.jwt.";
  private static final String AUDIENCE = "bench";

  private final KeyPair keys;

  TokenIssuer() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
      generator.initialize(2048);
      keys = generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java platform has RSA", e);
    }
  }

  GatewayConfig trustedBy(GatewayConfig config, Workspace workspace) throws IOException {
    String pem =
        "-----BEGIN PUBLIC KEY-----\n%s\n-----END PUBLIC KEY-----\n"
            .formatted(Base64.getEncoder().encodeToString(keys.getPublic().getEncoded()));
    return config
        .with(
            SETTINGS + "public-key-location", workspace.write("issuer.pem", pem).toUri().toString())
        .with(SETTINGS + "audiences", AUDIENCE);
  }

  /** A token that lasts a day. */
  String tokenFor(String user) {
    long expiry = Instant.now().plus(Duration.ofDays(1)).getEpochSecond();
    String claims = "{\"sub\":\"%s\",\"aud\":\"%s\",\"exp\":%d}".formatted(user, AUDIENCE, expiry);
    String signed =
        encode("{\"alg\":\"RS256\"}".getBytes(UTF_8)) + "." + encode(claims.getBytes(UTF_8));
    try {
      Signature signature = Signature.getInstance("SHA256withRSA");
      signature.initSign(keys.getPrivate());
      signature.update(signed.getBytes(UTF_8));
      return signed + "." + encode(signature.sign());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java platform has SHA256withRSA", e);
    }
  }

  private static String encode(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
