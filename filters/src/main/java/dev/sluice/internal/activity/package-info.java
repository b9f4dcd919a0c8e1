/** What the gateways have seen: the leaderboard, refusals, and traffic by the minute. */
@NullMarked
package dev.sluice.internal.activity;

import org.jspecify.annotations.NullMarked;
