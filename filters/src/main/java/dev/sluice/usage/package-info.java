/** What capabilities other than RateLimit may know of limits, and who uses them most. */
@NullMarked
package dev.sluice.usage;

import org.jspecify.annotations.NullMarked;
