/** Settings as they were written, before Boot binds them. */
@NullMarked
package dev.sluice.internal.settings;

import org.jspecify.annotations.NullMarked;
