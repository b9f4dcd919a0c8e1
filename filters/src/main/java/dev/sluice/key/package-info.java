/** Who or what a filter counts. */
@NullMarked
package dev.sluice.key;

import org.jspecify.annotations.NullMarked;
