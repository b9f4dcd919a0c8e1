package dev.sluice.internal.key;

/** Marks the settings of a filter that gives requests their {@link Identity}. */
public interface VerifiesUser {}
