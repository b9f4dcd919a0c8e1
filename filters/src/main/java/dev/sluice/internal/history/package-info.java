/** The traffic of all gateways, by the minute for a day. */
@NullMarked
package dev.sluice.internal.history;

import org.jspecify.annotations.NullMarked;
