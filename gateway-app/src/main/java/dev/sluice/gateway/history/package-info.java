/** The traffic of all gateways, by the minute for a day. */
@NullMarked
package dev.sluice.gateway.history;

import org.jspecify.annotations.NullMarked;
