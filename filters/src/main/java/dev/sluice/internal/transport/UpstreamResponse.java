package dev.sluice.internal.transport;

import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponseStatus;
import org.jspecify.annotations.Nullable;
import reactor.netty.http.client.HttpClientResponse;

/**
 * An upstream's final response. Its body must be read or discarded.
 *
 * @param reactorResponse what Gateway keeps for other filters; null for a WebSocket or a {@link
 *     DirectTransfer}
 */
public record UpstreamResponse(
    Endpoint endpoint,
    HttpResponseStatus status,
    HttpHeaders headers,
    ResponseBody body,
    @Nullable HttpClientResponse reactorResponse) {}
