/** The SharedCache filter: an HTTP cache with a local tier in front of Redis. */
@NullMarked
package dev.sluice.cache;

import org.jspecify.annotations.NullMarked;
