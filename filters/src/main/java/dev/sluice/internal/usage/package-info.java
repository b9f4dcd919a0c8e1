/** What verified users have used, exactly, to invoice from. */
@NullMarked
package dev.sluice.internal.usage;

import org.jspecify.annotations.NullMarked;
