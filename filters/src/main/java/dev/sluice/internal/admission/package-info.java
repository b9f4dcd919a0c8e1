/** RateLimit's option {@code wait}: the queues in which requests wait for their tokens. */
@NullMarked
package dev.sluice.internal.admission;

import org.jspecify.annotations.NullMarked;
