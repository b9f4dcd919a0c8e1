/** The RateLimit filter, its algorithms and the local tier. */
@NullMarked
package dev.sluice.ratelimit;

import org.jspecify.annotations.NullMarked;
