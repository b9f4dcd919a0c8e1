package dev.sluice.defer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.internal.key.Secret;
import java.util.Optional;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.StringUtils;

/**
 * A job's method and path. They are sealed apart from the request, so that a list reads no body.
 */
record RequestLine(String method, String path) {
  private static final int MAX_PATH_LENGTH = 200;

  static RequestLine of(ServerHttpRequest request) {
    return new RequestLine(
        request.getMethod().name(),
        StringUtils.truncate(request.getURI().getRawPath(), MAX_PATH_LENGTH));
  }

  byte[] seal(Secret secret, String jobName) {
    return secret.seal((method + " " + path).getBytes(UTF_8), labelOf(jobName));
  }

  /** Empty for a job that has no line, or was stored under another secret. */
  static Optional<RequestLine> open(byte[] sealed, Secret secret, String jobName) {
    return Optional.of(sealed)
        .filter(bytes -> bytes.length > 0)
        .flatMap(bytes -> secret.open(bytes, labelOf(jobName)))
        .map(bytes -> new String(bytes, UTF_8).split(" ", 2))
        .map(words -> new RequestLine(words[0], words[1]));
  }

  private static String labelOf(String jobName) {
    return jobName + " line";
  }
}
