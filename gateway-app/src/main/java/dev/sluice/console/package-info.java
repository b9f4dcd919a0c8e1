/**
 * Serves the console. The package lies outside the service's component scan, which would put the
 * console on the traffic port.
 */
@NullMarked
package dev.sluice.console;

import org.jspecify.annotations.NullMarked;
