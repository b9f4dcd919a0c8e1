package dev.sluice.internal.activity;

import dev.sluice.core.internal.key.Subject;
import java.util.Comparator;

/** A key's number of requests, and how many of them were refused. */
record Usage(Subject subject, long requests, long refused) {
  static final Comparator<Usage> BUSIEST_FIRST =
      Comparator.comparingLong(Usage::requests).reversed();

  Usage plus(Usage more) {
    return new Usage(subject, requests + more.requests, refused + more.refused);
  }
}
