/** Helpers for Netty's channels and event loops, on the client's side and the upstream's. */
@NullMarked
package dev.sluice.internal.channel;

import org.jspecify.annotations.NullMarked;
