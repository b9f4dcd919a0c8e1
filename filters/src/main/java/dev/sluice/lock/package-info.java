/** The Lock and ConcurrencyLimit filters, which are one semaphore. */
@NullMarked
package dev.sluice.lock;

import org.jspecify.annotations.NullMarked;
