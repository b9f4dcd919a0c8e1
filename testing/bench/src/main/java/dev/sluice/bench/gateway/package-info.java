/** Suites in which each contender is a process of its own, with default settings. */
@NullMarked
package dev.sluice.bench.gateway;

import org.jspecify.annotations.NullMarked;
