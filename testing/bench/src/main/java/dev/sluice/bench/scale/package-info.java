/** Times each feature at a usual size and at ten times that. */
@NullMarked
package dev.sluice.bench.scale;

import org.jspecify.annotations.NullMarked;
