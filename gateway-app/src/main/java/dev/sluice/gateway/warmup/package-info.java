/** Gets the request path compiled before the service opens its ports. */
@NullMarked
package dev.sluice.gateway.warmup;

import org.jspecify.annotations.NullMarked;
