package dev.sluice.gateway.client;

import dev.sluice.gateway.client.ClientTimeouts.Timeout;
import dev.sluice.internal.http.Problem;
import dev.sluice.internal.http.RefusalException;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;

/**
 * Follows the requests and responses of an HTTP/1.1 connection or an HTTP/2 stream, between the
 * codec and Reactor Netty. Other messages, such as the bytes of a tunnel, pass untouched.
 *
 * <p>It writes no response itself. A bad head is replaced by a {@link RefusedHead}, and a bad or
 * stalled body fails with a {@link RefusalException}. So a refusal takes its turn among pipelined
 * responses, and gets a request id and a log line like any other. Later input is dropped.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The caller holds the promise.
abstract sealed class RequestHandler extends ChannelDuplexHandler
    permits Http1Requests, Http2Request {
  final ClientConnection connection;
  final ClientTimeouts timeouts;
  final HeadCheck heads;
  private final Timeout body;

  @SuppressWarnings("NullAway.Init") // Set before any other call.
  ChannelHandlerContext context;

  private int unanswered;
  private boolean bodyIsOpen;
  private boolean responseIsInterim;
  private boolean closing;
  private @Nullable RefusalException bodyFailure;

  RequestHandler(ClientConnection connection, ClientTimeouts timeouts, HeadCheck heads) {
    this.connection = connection;
    this.timeouts = timeouts;
    this.heads = heads;
    this.body = timeouts.newStallTimeout();
  }

  /** Prepares a head for WebFlux, or returns why it is refused. */
  abstract @Nullable Problem accept(HttpRequest head);

  /** Whether the open request's body may be silent for as long as its response lasts. */
  abstract boolean bodyMayPause();

  /**
   * Writes the end of a response. After the last, it ends a connection or stream that is closing.
   */
  abstract void writeEnd(Object message, ChannelPromise promise);

  @Override
  public final void handlerAdded(ChannelHandlerContext context) {
    this.context = context;
    connection.register(this);
  }

  @Override
  public final void handlerRemoved(ChannelHandlerContext context) {
    connection.unregister(this);
  }

  final boolean isBusy() {
    return unanswered > 0 || bodyIsOpen;
  }

  final int unanswered() {
    return unanswered;
  }

  final boolean bodyIsOpen() {
    return bodyIsOpen;
  }

  final boolean isClosing() {
    return closing;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (message instanceof HttpRequest head) {
      bodyIsOpen = !(message instanceof LastHttpContent);
      readHead(head);
    } else if (message instanceof HttpContent content) {
      bodyIsOpen = !(message instanceof LastHttpContent);
      readContent(content);
    } else {
      context.fireChannelRead(message);
    }
  }

  private void readHead(HttpRequest head) {
    if (closing) {
      ReferenceCountUtil.release(head);
      return;
    }
    connection.noteActivity();
    Problem problem = accept(head);
    QuestionReader questions = connection.questions;
    if (problem == null && questions != null) {
      problem = questions.rewrite(head, context.channel().remoteAddress());
    }
    if (problem != null) {
      ReferenceCountUtil.release(head);
      passAsLast(RefusedHead.replacing(head, problem));
    } else if (questions != null && bodyIsOpen && QuestionReader.announcesBody(head)) {
      passAsLast(head);
    } else {
      unanswered++;
      body.reset();
      context.fireChannelRead(head);
    }
  }

  /** Passes a head on without a body. Its response ends the connection or stream. */
  final void passAsLast(HttpRequest head) {
    closing = true;
    unanswered++;
    context.fireChannelRead(head);
    context.fireChannelRead(LastHttpContent.EMPTY_LAST_CONTENT);
  }

  private void readContent(HttpContent content) {
    if (closing) {
      content.release();
    } else if (content.decoderResult().isFailure()) {
      content.release();
      failBody(HeadCheck.malformed("body", content.decoderResult().cause()));
    } else {
      body.reset();
      context.fireChannelRead(content);
    }
  }

  /** Called at each tick of the connection's timer. */
  void tick() {
    // What is left of an answered request's body is read and dropped.
    boolean reading = unanswered == 0 || (bodyHasReader() && !bodyMayPause());
    if (body.expires(bodyIsOpen && !closing && reading)) {
      failBody(timeouts.stalledBody());
    }
  }

  /** Reactor Netty switches auto-read on while a body's subscriber has demand. */
  private boolean bodyHasReader() {
    return unanswered == 1 && context.channel().config().isAutoRead();
  }

  private void failBody(Problem problem) {
    closing = true;
    if (unanswered == 0) {
      context.close();
    } else {
      bodyFailure = new RefusalException(problem);
      reportBodyFailure();
    }
  }

  /** It waits for a subscriber: without one, Reactor Netty would log it and close unanswered. */
  private void reportBodyFailure() {
    RefusalException failure = bodyFailure;
    if (failure != null && bodyHasReader()) {
      bodyFailure = null;
      context.fireExceptionCaught(failure);
    }
  }

  @Override
  public final void read(ChannelHandlerContext context) {
    if (bodyFailure != null) {
      context.executor().execute(this::reportBodyFailure);
    }
    context.read();
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    if (message instanceof HttpResponse head) {
      writeHead(head);
    }
    if (message instanceof LastHttpContent && !responseIsInterim) {
      connection.noteActivity();
      unanswered--;
      writeEnd(message, promise);
    } else {
      context.write(message, promise);
    }
  }

  private void writeHead(HttpResponse head) {
    responseIsInterim = head.status().codeClass() == HttpStatusClass.INFORMATIONAL;
    if (unanswered == 1 && !responseIsInterim) {
      closing |= bodyIsOpen && head.status().equals(HttpResponseStatus.REQUEST_TIMEOUT);
      if (closing) {
        HttpUtil.setKeepAlive(head, false);
      }
    }
  }
}
