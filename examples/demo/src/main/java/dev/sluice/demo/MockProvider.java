package dev.sluice.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Answers in the formats of OpenAI, Anthropic and Gemini, plain or streamed, with no model behind
 * it. Every answer is the same sentence, or a tool call if the request offers tools.
 */
public final class MockProvider implements HttpHandler {
  public static final String SENTENCE = MockAnswers.SENTENCE;
  public static final String TOOL_ARGUMENTS = MockAnswers.TOOL_ARGUMENTS;
  public static final int TOKENS_PER_CALL = MockAnswers.INPUT_TOKENS + MockAnswers.OUTPUT_TOKENS;

  private static final int CHUNKED = 0;

  private final Runnable betweenEvents;

  /** {@code betweenEvents} may block. */
  public MockProvider(Runnable betweenEvents) {
    this.betweenEvents = betweenEvents;
  }

  @Override
  public void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getPath();
      String request = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      boolean streams = isTrue("stream", request);
      var answers = new MockAnswers(request.contains("\"tools\""));
      exchange.getResponseHeaders().set("x-ratelimit-remaining-tokens", "999999");
      if (path.endsWith("/chat/completions") && streams) {
        stream(exchange, answers.chatEvents(isTrue("include_usage", request)));
      } else if (path.endsWith("/responses") && streams) {
        stream(exchange, answers.responseEvents());
      } else if (path.endsWith("/messages") && streams) {
        stream(exchange, answers.messageEvents());
      } else if (path.endsWith(":streamGenerateContent")) {
        stream(exchange, answers.geminiEvents());
      } else {
        plain(path, answers).sendTo(exchange);
      }
    }
  }

  private static boolean isTrue(String member, String request) {
    return Pattern.compile('"' + member + "\"\\s*:\\s*true").matcher(request).find();
  }

  private static Reply plain(String path, MockAnswers answers) {
    return switch (path.replaceFirst(".*[/:]", "")) {
      case "completions" -> new Reply(200, answers.chat());
      case "embeddings" -> new Reply(200, answers.embedding());
      case "responses" -> new Reply(200, answers.response());
      case "messages" -> new Reply(200, answers.message());
      case "generateContent" -> new Reply(200, answers.gemini());
      case "count_tokens" -> new Reply(200, "{\"input_tokens\":" + MockAnswers.INPUT_TOKENS + "}");
      default -> Reply.NOT_FOUND;
    };
  }

  private void stream(HttpExchange exchange, List<String> events) throws IOException {
    exchange.getResponseHeaders().set("Content-Type", "text/event-stream");
    exchange.sendResponseHeaders(200, CHUNKED);
    OutputStream body = exchange.getResponseBody();
    for (int i = 0; i < events.size(); i++) {
      if (i > 0) {
        betweenEvents.run();
      }
      body.write((events.get(i) + "\n\n").getBytes(UTF_8));
      body.flush();
    }
  }
}
