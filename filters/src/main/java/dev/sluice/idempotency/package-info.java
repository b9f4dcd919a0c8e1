/** The Idempotency filter: a request that is sent again gets the first one's result. */
@NullMarked
package dev.sluice.idempotency;

import org.jspecify.annotations.NullMarked;
