/** The option {@code when}: predicates that say which requests a filter acts on. */
@NullMarked
package dev.sluice.internal.condition;

import org.jspecify.annotations.NullMarked;
