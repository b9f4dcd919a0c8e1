package dev.sluice.lock;

import dev.sluice.key.Subject;
import dev.sluice.lease.Watchdog;

/**
 * A request for one of a semaphore's permits. Times are in microseconds.
 *
 * @param id a digest of the filter's name, its key source and the key
 * @param permits how many may hold it at once
 */
record Claim(String id, Subject subject, int permits, Watchdog.Terms terms, long patience) {}
