package dev.sluice.internal.llm;

import static java.util.Objects.requireNonNull;

import dev.sluice.core.internal.async.Monos;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.config.RouteTimeouts;
import dev.sluice.internal.http.Bodies;
import dev.sluice.internal.http.Body;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.http.RequestBody;
import dev.sluice.internal.llm.ApiFormat.Operation;
import dev.sluice.internal.transport.UpstreamRequest;
import dev.sluice.internal.transport.UpstreamRequest.Timeouts;
import dev.sluice.internal.upstream.Meter;
import dev.sluice.internal.upstream.Metering;
import dev.sluice.internal.upstream.Reading;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.gateway.route.Route;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * One request on a route with a token budget: its {@link #estimate}, what the provider is sent, and
 * the {@link #reading} of what it used. All the route's token limits share it. If none of them asks
 * for an estimate, only the headers and the timeout are changed.
 */
public final class LlmCall extends Meter {
  private static final long RESPONSE_TIMEOUT_MICROS = 600 * Time.SECOND;

  private final ServerWebExchange clientExchange;
  private final AtomicBoolean counted = new AtomicBoolean();

  // The filters and the attempts that write these follow one another.
  private volatile boolean requestsUsage = true;
  private volatile @Nullable Operation enforcedAs;
  private volatile RequestReader.@Nullable Result request;
  private volatile @Nullable Body body;
  private volatile @Nullable Body editedBody;
  private volatile @Nullable ApiPath upstreamPath;
  private volatile boolean answered;

  private LlmCall(ServerWebExchange clientExchange) {
    super(Reading.NOTHING);
    this.clientExchange = clientExchange;
  }

  public static LlmCall of(ServerWebExchange exchange) {
    return Metering.of(exchange).meter(LlmCall.class, LlmCall.class, () -> new LlmCall(exchange));
  }

  /** Leaves {@code stream_options} as the client wrote it, for a server that does not know it. */
  public void doNotRequestUsage() {
    requestsUsage = false;
  }

  /** True for the first caller alone, so that a metric counts a call under two limits once. */
  public boolean markCounted() {
    return counted.compareAndSet(false, true);
  }

  /**
   * Is empty for a request that uses no tokens, and fails with a {@link RefusalException} for one
   * whose tokens cannot be counted. The body must have been read.
   *
   * @param enforced false if the request must not be refused later either
   */
  public Mono<Estimate> estimate(ServerWebExchange exchange, boolean enforced) {
    return Monos.flatMapInline(Mono.just(exchange), read -> estimateOrThrow(read, enforced));
  }

  private Mono<Estimate> estimateOrThrow(ServerWebExchange exchange, boolean enforced) {
    HttpHeaders headers = exchange.getRequest().getHeaders();
    if ("websocket".equalsIgnoreCase(headers.getUpgrade())) {
      throw RefusalException.badRequest(
          "This route counts tokens, and cannot count those in a WebSocket.");
    }
    Body whole = Bodies.of(exchange);
    if (whole.size() == 0) {
      return Mono.empty();
    }
    ApiPath path = ApiPath.of(exchange.getRequest().getURI().getRawPath());
    if (enforced) {
      enforcedAs = path.operation();
    }
    if (path.operation() == Operation.FREE) {
      return Mono.empty();
    }
    RequestReader.Result known = request;
    if (known != null) {
      return Mono.just(known.estimate());
    }
    checkCountable(path, headers);
    return whole.parse(json -> read(json, path));
  }

  private static void checkCountable(ApiPath path, HttpHeaders headers) {
    if (path.operation() == Operation.BATCH) {
      throw RefusalException.badRequest(
          "This route counts tokens, and cannot count those that a batch uses later.");
    }
    if (StringUtils.startsWithIgnoreCase(
        headers.getFirst(HttpHeaders.CONTENT_TYPE), "multipart/")) {
      throw RefusalException.badRequest("This route counts tokens in JSON, and takes no uploads.");
    }
    if (!headers.getOrEmpty(HttpHeaders.CONTENT_ENCODING).stream()
        .allMatch(coding -> coding.isBlank() || coding.equalsIgnoreCase("identity"))) {
      throw new RefusalException(
          Problem.of(
              HttpStatus.UNSUPPORTED_MEDIA_TYPE, "Send the body without a Content-Encoding."));
    }
  }

  private Estimate read(Body whole, ApiPath path) {
    RequestReader.Result result = RequestReader.read(whole, path);
    if (result.usageOption().isAmbiguous()) {
      throw RefusalException.badRequest(
          "Give stream_options once, as an object, and its include_usage once, as true or false.");
    }
    body = whole;
    request = result;
    return result.estimate();
  }

  @Override
  protected UpstreamRequest prepare(ServerWebExchange exchange, UpstreamRequest outgoing) {
    ApiPath path = ApiPath.of(outgoing.target());
    checkRewriting(path);
    upstreamPath = path;
    Body edited = requestsUsage && path.isCompletions() ? askingForUsage(outgoing.body()) : null;
    editedBody = edited;
    UpstreamRequest patient =
        ProviderHeaders.withoutClientsKeys(clientExchange, outgoing)
            .with(timeouts(exchange, outgoing.timeouts()));
    if (edited == null) {
      return patient;
    }
    outgoing.headers().setInt(HttpHeaderNames.CONTENT_LENGTH, edited.size());
    return patient.with(new RequestBody.Whole(edited));
  }

  /**
   * A later filter such as SetPath must not turn a request that was let off into one that is not.
   */
  private void checkRewriting(ApiPath path) {
    boolean generates = path.format() != null && path.operation() == Operation.GENERATE;
    if ((enforcedAs == Operation.FREE && path.operation() != Operation.FREE)
        || (enforcedAs == Operation.EMBED && generates)) {
      throw RefusalException.badRequest("This route does not offer the operation at this path.");
    }
  }

  @SuppressWarnings("ReferenceEquality") // The edit's offsets hold only for the body that was read.
  private @Nullable Body askingForUsage(RequestBody outgoing) {
    RequestReader.Result read = request;
    return read != null && outgoing instanceof RequestBody.Whole whole && whole.body() == body
        ? read.usageOption().setIn(whole.body())
        : null;
  }

  /** A model may think for minutes before its first byte. A route's own timeout still holds. */
  private static Timeouts timeouts(ServerWebExchange exchange, Timeouts usual) {
    Route route = exchange.getRequiredAttribute(ServerWebExchangeUtils.GATEWAY_ROUTE_ATTR);
    return RouteTimeouts.read(route.getMetadata()).response() != null
        ? usual
        : new Timeouts(
            usual.connectMillis(),
            Math.max(usual.responseMicros(), RESPONSE_TIMEOUT_MICROS),
            usual.streamMicros());
  }

  @Override
  protected Reader newReader() {
    answered = false;
    ApiPath path = requireNonNull(upstreamPath);
    if (request == null || path.operation() == Operation.FREE) {
      return new ProviderResponse(() -> Reading.NOTHING);
    }
    return new ProviderResponse(new LlmResponseReader(editedBody != null, path.format()));
  }

  /** A stream may last for minutes, and nothing needs its prompt any more. */
  @Override
  protected void onCommit() {
    Body edited = editedBody;
    if (answered) {
      Bodies.forget(clientExchange);
      if (edited != null) {
        edited.chunks().clear();
      }
    }
  }

  /** The cache's revalidation must not carry the client's key either. */
  @Override
  protected void onCopy(Metering ofCopy) {
    ofCopy.meter(LlmCall.class, LlmCall.class, () -> new LlmCall(clientExchange));
  }

  /** Any response on the route, whether its usage is read or not. */
  private final class ProviderResponse implements Reader {
    private final Reader usage;

    ProviderResponse(Reader usage) {
      this.usage = usage;
    }

    @Override
    public void onHead(int status, io.netty.handler.codec.http.HttpHeaders headers) {
      answered = true;
      ProviderHeaders.removeRateLimits(headers);
      usage.onHead(status, headers);
    }

    @Override
    public byte[] onChunk(byte[] chunk) {
      return usage.onChunk(chunk);
    }

    @Override
    public byte[] onEnd() {
      return usage.onEnd();
    }

    @Override
    public Reading reading() {
      return usage.reading();
    }
  }
}
