package dev.sluice.ratelimit;

import java.util.List;

/**
 * What a gateway asks of the store about one account, in one atomic step. Times are microseconds.
 *
 * @param costs of the waiting requests, cheapest first
 * @param bid for a new lease
 * @param report on the gateway's last lease
 * @param refund of an earlier charge
 * @param ban for how long to shut the key out, or 0
 */
record Call(Account account, List<Long> costs, Bid bid, Report report, Refund refund, long ban) {

  /**
   * A wish for more tokens than the requests need.
   *
   * @param wanted the tokens to lease if all the requests are admitted
   * @param patience how long a recall of other leases is waited for; 0 recalls nothing
   */
  record Bid(long leaseId, long wanted, long patience) {
    static final Bid NONE = new Bid(0, 0, 0);
  }

  /**
   * The end of a lease.
   *
   * @param spentSince so long ago, the refill could have started on the spent tokens and come to
   *     none before it was spent
   */
  record Report(long leaseId, long unspent, long spentSince) {
    static final Report NONE = new Report(0, 0, 0);
  }

  /**
   * A correction to a charge that was asked for, and answered, so long ago.
   *
   * @param tokens to give back; or, below zero, to charge on top, into debt if need be
   */
  record Refund(long tokens, long askedAgo, long answeredAgo) {
    static final Refund NONE = new Refund(0, 0, 0);
  }

  static Call take(Account account, long cost) {
    return take(account, List.of(cost), Bid.NONE, Report.NONE);
  }

  static Call take(Account account, List<Long> costs, Bid bid, Report report) {
    return new Call(account, costs, bid, report, Refund.NONE, 0);
  }

  static Call settle(Account account, Report report) {
    return take(account, List.of(), Bid.NONE, report);
  }

  static Call refund(Account account, Refund refund) {
    return new Call(account, List.of(), Bid.NONE, Report.NONE, refund, 0);
  }

  static Call ban(Account account, long micros) {
    return new Call(account, List.of(), Bid.NONE, Report.NONE, Refund.NONE, micros);
  }

  /** The same call about one gateway's share of the limits. */
  Call dividedBy(int gateways) {
    List<Limit> shares = account.limits().stream().map(limit -> limit.dividedBy(gateways)).toList();
    return new Call(new Account(account.id(), shares), costs, bid, report, refund, ban);
  }
}
