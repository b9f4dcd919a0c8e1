package dev.sluice.internal.transport;

import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.channel.Channels;
import dev.sluice.internal.channel.SilenceTimer;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.CombinedChannelDuplexHandler;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import io.netty.util.AttributeKey;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import reactor.netty.Connection;
import reactor.netty.NettyPipeline;

/**
 * The decoder of an HTTP/1.1 connection to an upstream. It sees the raw bytes and knows whether a
 * response is due, so it can hold the connection to one final response for each request:
 *
 * <ul>
 *   <li>An interim response is dropped. Reactor Netty would take a 103 for the final one.
 *   <li>Any byte after the final response, or between requests, closes the connection.
 *   <li>An idle connection is closed before the upstream would close it, and an old one is retired.
 * </ul>
 */
final class Http1Connection extends HttpResponseDecoder {
  private static final AttributeKey<Http1Connection> KEY =
      AttributeKey.valueOf(Http1Connection.class.getName());
  private static final AsciiString KEEP_ALIVE = AsciiString.cached("keep-alive");
  private static final Pattern KEEP_ALIVE_TIMEOUT =
      Pattern.compile("timeout\\s*=\\s*\"?(\\d{1,9})", Pattern.CASE_INSENSITIVE);

  /** The request that the connection is serving. */
  interface Listener {
    void onBytesReceived();

    /** The connection no longer carries HTTP. {@code rest} is what came after the head. */
    void onSwitchingProtocols(HttpResponse head, byte[] rest);
  }

  /**
   * The same for every connection.
   *
   * @param idleMicros how long an idle connection is kept if the upstream does not say
   * @param lifetimeMicros the age from which a connection gets no new request
   */
  record Settings(HttpDecoderConfig decoder, long idleMicros, long lifetimeMicros) {}

  private final Channel channel;
  private final Settings settings;
  private final SilenceTimer idleTimer;
  private final long createdAtNanos;
  private @Nullable Listener listener;
  private boolean headRequest;
  private boolean used;
  private @Nullable String keepAlive;
  private long idleMicros;

  private Http1Connection(Channel channel, Settings settings) {
    super(settings.decoder());
    this.channel = channel;
    this.settings = settings;
    this.idleTimer = new SilenceTimer(channel.eventLoop(), this::close);
    this.createdAtNanos = channel.eventLoop().ticker().nanoTime();
    this.idleMicros = settings.idleMicros();
  }

  /** Takes the place of Netty's codec if it has not yet. Null if the channel is not HTTP/1.1. */
  static @Nullable Http1Connection of(Channel channel, Settings settings) {
    Http1Connection connection = channel.attr(KEY).get();
    if (connection == null
        && channel.pipeline().get(NettyPipeline.HttpCodec) instanceof HttpClientCodec stock) {
      connection = new Http1Connection(channel, settings);
      channel.attr(KEY).set(connection);
      channel
          .pipeline()
          .replace(
              stock,
              NettyPipeline.HttpCodec,
              new CombinedChannelDuplexHandler<>(connection, new HttpRequestEncoder()));
    }
    return connection;
  }

  /** Says that a request is being sent. Returns whether the connection has served one before. */
  boolean expectResponse(HttpMethod method, Listener request) {
    boolean reused = used;
    used = true;
    listener = request;
    headRequest = method.equals(HttpMethod.HEAD);
    idleTimer.pause();
    return reused;
  }

  @Override
  protected boolean isContentAlwaysEmpty(HttpMessage head) {
    return headRequest || isInformational((HttpResponse) head) || super.isContentAlwaysEmpty(head);
  }

  private static boolean isInformational(HttpResponse head) {
    return head.status().codeClass() == HttpStatusClass.INFORMATIONAL;
  }

  /** Each call gives at most one head, or one piece of a body; and the end of the message. */
  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
      throws Exception {
    Listener request = listener;
    if (request == null) {
      in.skipBytes(in.readableBytes());
      close();
      return;
    }
    request.onBytesReceived();
    super.decode(context, in, out);
    if (out.isEmpty()) {
      return;
    }
    if (out.get(0) instanceof HttpResponse head && head.decoderResult().isSuccess()) {
      if (isInformational(head)) {
        out.clear();
        if (head.status().equals(HttpResponseStatus.SWITCHING_PROTOCOLS)) {
          listener = null;
          request.onSwitchingProtocols(
              head, ByteBufUtil.getBytes(in.readSlice(in.readableBytes())));
        } else {
          context.read();
        }
        return;
      }
      noteKeepAlive(head.headers().get(KEEP_ALIVE));
    }
    if (out.get(out.size() - 1) instanceof LastHttpContent) {
      endResponse(in.isReadable());
    }
  }

  /** Leaves a margin, so that our next request does not cross the upstream's close. */
  private void noteKeepAlive(@Nullable String header) {
    if (Objects.equals(header, keepAlive)) {
      return;
    }
    keepAlive = header;
    Matcher timeout = KEEP_ALIVE_TIMEOUT.matcher(String.valueOf(header));
    if (timeout.find()) {
      long announcedMicros = Long.parseLong(timeout.group(1)) * Time.SECOND;
      idleMicros = Math.max(announcedMicros - Time.SECOND, announcedMicros / 2);
    } else {
      idleMicros = settings.idleMicros();
    }
  }

  /** Runs before Reactor Netty sees the response's end, and returns the connection to the pool. */
  private void endResponse(boolean hasSurplus) {
    listener = null;
    long ageMicros = (channel.eventLoop().ticker().nanoTime() - createdAtNanos) / 1_000;
    long keepMicros = Math.min(idleMicros, settings.lifetimeMicros() - ageMicros);
    if (hasSurplus || keepMicros <= 0) {
      Connection.from(channel).markPersistent(false);
    } else {
      idleTimer.start(keepMicros);
    }
  }

  /** The request that asked for this connection may have been cancelled meanwhile. */
  @Override
  public void channelActive(ChannelHandlerContext context) throws Exception {
    idleTimer.start(idleMicros);
    super.channelActive(context);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) throws Exception {
    super.channelInactive(context);
    listener = null;
    idleTimer.cancel();
  }

  private void close() {
    Channels.close(channel);
  }
}
