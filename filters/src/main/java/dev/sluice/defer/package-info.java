/** The Defer filter, and the delivery of what it stores. */
@NullMarked
package dev.sluice.defer;

import org.jspecify.annotations.NullMarked;
