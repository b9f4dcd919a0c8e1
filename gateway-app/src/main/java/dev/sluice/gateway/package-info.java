/** The Sluice service: the filters, with safe defaults around them. */
@NullMarked
package dev.sluice.gateway;

import org.jspecify.annotations.NullMarked;
