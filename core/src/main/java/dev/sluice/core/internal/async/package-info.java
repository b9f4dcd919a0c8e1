/** Small additions to Reactor, and helpers for code that must not block. */
@NullMarked
package dev.sluice.core.internal.async;

import org.jspecify.annotations.NullMarked;
