/**
 * Counts what a call uses: an estimate from an LLM request, and the usage that a response reports.
 * {@link dev.sluice.internal.llm.LlmCall} is the entry. Each provider's API is one {@code
 * ApiFormat}.
 */
@NullMarked
package dev.sluice.internal.llm;

import org.jspecify.annotations.NullMarked;
