package dev.sluice.bench.scale;

import dev.sluice.bench.tools.InvalidRunException;
import dev.sluice.testkit.Ports;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Predicate;
import org.springframework.util.StringUtils;

/**
 * Calls one port over connections that stay open. Headers are given as name, value, name, value.
 */
record Client(int port, List<String> commonHeaders) {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).executor(Runnable::run).build();

  /** A request under way. Its methods wait for the answer, and end the run if that is wrong. */
  record Call(CompletableFuture<HttpResponse<String>> answer) {
    HttpResponse<String> response() {
      try {
        return answer.join();
      } catch (CompletionException e) {
        throw new InvalidRunException("no answer: " + e.getCause());
      }
    }

    String expect(int status) {
      return expect("status " + status, response -> response.statusCode() == status);
    }

    String expectText(String text) {
      return expect(
          text, response -> response.statusCode() == 200 && response.body().contains(text));
    }

    String expectHeader(String name, String part) {
      return expect(
          name + ": " + part,
          response ->
              response.statusCode() == 200
                  && response
                      .headers()
                      .firstValue(name)
                      .filter(value -> value.contains(part))
                      .isPresent());
    }

    private String expect(String wanted, Predicate<HttpResponse<String>> isRight) {
      HttpResponse<String> response = response();
      if (!isRight.test(response)) {
        throw new InvalidRunException(
            "expected %s, but got %s %s %s"
                .formatted(
                    wanted,
                    response,
                    response.headers().map(),
                    StringUtils.truncate(response.body(), 300)));
      }
      return response.body();
    }
  }

  Call get(String path, String... headers) {
    return send("GET", path, "", headers);
  }

  Call post(String path, String json, String... headers) {
    return send("POST", path, json, headers);
  }

  Call delete(String path) {
    return send("DELETE", path, "");
  }

  private Call send(String method, String path, String json, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://" + Ports.LOOPBACK + ":" + port + path))
            .method(method, BodyPublishers.ofString(json))
            .timeout(TIMEOUT);
    if (!json.isEmpty()) {
      request.header("Content-Type", "application/json");
    }
    if (!commonHeaders.isEmpty()) {
      request.headers(commonHeaders.toArray(String[]::new));
    }
    if (headers.length > 0) {
      request.headers(headers);
    }
    return new Call(HTTP.sendAsync(request.build(), BodyHandlers.ofString()));
  }
}
