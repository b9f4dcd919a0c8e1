/** Finds an upstream's addresses, and remembers those that accept no connection. */
@NullMarked
package dev.sluice.internal.transport.address;

import org.jspecify.annotations.NullMarked;
