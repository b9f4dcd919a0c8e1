package dev.sluice.internal.activity;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Why a filter refused a request.
 *
 * @param rule is turned into text only for the refusals that are stored, and on another thread
 * @param plan null for a filter's default limits
 * @param cost null for a filter that charges nothing
 * @param shadow whether the request passed all the same
 */
public record RefusalCause(
    int status, Supplier<?> rule, @Nullable String plan, @Nullable Long cost, boolean shadow) {}
