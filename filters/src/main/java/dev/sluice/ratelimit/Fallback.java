package dev.sluice.ratelimit;

import dev.sluice.store.OnStoreFailure;
import org.jspecify.annotations.Nullable;

/**
 * Decides for one account while the store gives no answer: this gateway enforces its share of each
 * limit, starting from its share of what the store last said was left. What it spent in an earlier
 * outage stays spent, so a store that comes and goes does not hand out a new burst each time.
 */
final class Fallback {
  private @Nullable Ledger ledger;
  private @Nullable Snapshot news;
  private long unspent;

  synchronized void learn(Snapshot snapshot) {
    news = snapshot;
    unspent = 0;
  }

  /** The lease that came with the last snapshot has ended, with so many tokens to spare. */
  synchronized void learnUnspent(long tokens) {
    unspent = tokens;
  }

  synchronized Decision take(Account account, long cost, int gateways, long now) {
    Account share = shareOf(account, gateways);
    Ledger own = ledger == null ? new Ledger() : ledger;
    ledger = own;
    if (news != null) {
      for (int i = 0; i < share.limits().size(); i++) {
        long left = news.answer().standings().get(i).left() + unspent;
        own.lower(share.limits().get(i), OnStoreFailure.share(left, gateways), news.at());
      }
      news = null;
    }
    Answer answer = own.apply(Call.take(share, cost), now, signal -> {});
    return new Snapshot(share.limits(), answer, now).decision(cost, Decision.Tier.FALLBACK);
  }

  synchronized void refund(Account account, long tokens, int gateways, long now) {
    if (ledger != null) {
      ledger.apply(Call.refund(shareOf(account, gateways), tokens), now, signal -> {});
    }
  }

  private static Account shareOf(Account account, int gateways) {
    return new Account(
        account.id(), account.limits().stream().map(limit -> limit.dividedBy(gateways)).toList());
  }
}
