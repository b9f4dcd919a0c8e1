/** Consumers and their API keys: the store, each gateway's cache of it, and the admin API. */
@NullMarked
package dev.sluice.consumer;

import org.jspecify.annotations.NullMarked;
