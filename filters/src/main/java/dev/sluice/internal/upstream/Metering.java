package dev.sluice.internal.upstream;

import dev.sluice.internal.transport.ResponseTap;
import dev.sluice.internal.transport.UpstreamRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * The {@link Meter}s of one exchange. They see each response as it comes from the upstream, before
 * any filter does, and also when the client has gone. It is thread-safe.
 *
 * <p>It closes when the response is committed or the exchange ends. From then on nothing more is
 * sent, and as soon as no attempt is running the meters finish, once. So a response that has
 * arrived whole is settled before its headers are written, and any other before its end is.
 */
public final class Metering implements ResponseTap.Source {
  private static final String ATTRIBUTE = Metering.class.getName();

  private final Map<Object, Meter> meters = new LinkedHashMap<>(2);
  private int running;
  private boolean closed;

  private Metering() {}

  public static Metering of(ServerWebExchange exchange) {
    Metering known = find(exchange);
    if (known != null) {
      return known;
    }
    Metering created = new Metering();
    exchange.getAttributes().put(ATTRIBUTE, created);
    exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(created::onCommit));
    return created;
  }

  static @Nullable Metering find(ServerWebExchange exchange) {
    return exchange.getAttribute(ATTRIBUTE);
  }

  /** The exchange is over, and so is the work of every filter that outlives its client. */
  static void end(ServerWebExchange exchange) {
    Metering metering = find(exchange);
    if (metering != null) {
      metering.close();
    }
  }

  /** Tells the meters of {@code original} that a filter is going to send a copy of it. */
  public static void copy(ServerWebExchange original, ServerWebExchange copy) {
    Metering metering = find(original);
    if (metering != null) {
      metering.meters().forEach(meter -> meter.onCopy(of(copy)));
    }
  }

  /** The meter with this key, which is added if there is none. */
  public synchronized <M extends Meter> M meter(Object key, Class<M> type, Supplier<M> create) {
    Meter meter = meters.computeIfAbsent(key, absent -> create.get());
    if (closed && running == 0) {
      meter.finish();
    }
    return type.cast(meter);
  }

  UpstreamRequest prepare(ServerWebExchange exchange, UpstreamRequest request) {
    request.headers().set(HttpHeaderNames.ACCEPT_ENCODING, HttpHeaderValues.IDENTITY);
    UpstreamRequest prepared = request.tappedBy(this);
    for (Meter meter : meters()) {
      prepared = meter.prepare(exchange, prepared);
    }
    return prepared;
  }

  /** The request goes to a handler whose response no meter sees. */
  synchronized void onUnmeteredAttempt() {
    meters.values().forEach(meter -> meter.addAttempt(() -> Reading.UNKNOWN));
  }

  @Override
  public synchronized @Nullable ResponseTap open(BooleanSupplier trySend) {
    if (closed || !trySend.getAsBoolean()) {
      return null;
    }
    running++;
    List<ResponseTap> readers = new ArrayList<>(meters.size());
    for (Meter meter : meters.values()) {
      Meter.Reader reader = meter.newReader();
      meter.addAttempt(reader::reading);
      readers.add(reader);
    }
    return new Readers(readers);
  }

  private synchronized List<Meter> meters() {
    return List.copyOf(meters.values());
  }

  /** A commit action that needs the readings may call this, in case it runs ahead of this one's. */
  public void onCommit() {
    close();
    meters().forEach(Meter::onCommit);
  }

  private void close() {
    boolean finished;
    synchronized (this) {
      finished = !closed && running == 0;
      closed = true;
    }
    if (finished) {
      meters().forEach(Meter::finish);
    }
  }

  private void onAttemptEnd() {
    boolean finished;
    synchronized (this) {
      finished = --running == 0 && closed;
    }
    if (finished) {
      meters().forEach(Meter::finish);
    }
  }

  /** One attempt's readers. Each gets what the one before has passed on. */
  private final class Readers implements ResponseTap {
    private final List<ResponseTap> readers;

    Readers(List<ResponseTap> readers) {
      this.readers = readers;
    }

    @Override
    public void onHead(int status, HttpHeaders headers) {
      readers.forEach(reader -> reader.onHead(status, headers));
    }

    @Override
    public byte[] onChunk(byte[] chunk) {
      byte[] passed = chunk;
      for (ResponseTap reader : readers) {
        passed = reader.onChunk(passed);
      }
      return passed;
    }

    @Override
    public byte[] onEnd() {
      ByteArrayOutputStream rest = new ByteArrayOutputStream(0);
      for (ResponseTap reader : readers) {
        byte[] passed = reader.onChunk(rest.toByteArray());
        rest.reset();
        rest.writeBytes(passed);
        rest.writeBytes(reader.onEnd());
      }
      onAttemptEnd();
      return rest.toByteArray();
    }
  }
}
