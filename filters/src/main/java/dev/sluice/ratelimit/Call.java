package dev.sluice.ratelimit;

import java.util.List;

/**
 * What a gateway asks of the store about one account, in one atomic step.
 *
 * @param costs of the waiting requests, cheapest first
 * @param leaseId names the new lease, if one is granted
 * @param wanted the tokens to lease if all the requests are admitted
 * @param patience how long a recall is waited for, in microseconds; 0 recalls nothing
 * @param refund tokens that were taken earlier and are given back
 * @param report on the gateway's last lease
 */
record Call(
    Account account,
    List<Long> costs,
    long leaseId,
    long wanted,
    long patience,
    long refund,
    Report report) {

  /**
   * The end of a lease.
   *
   * @param spentSince microseconds ago: had the refill started on the spent tokens then, it would
   *     have come to none before it was spent
   */
  record Report(long leaseId, long unspent, long spentSince) {
    static final Report NONE = new Report(0, 0, 0);
  }

  static Call take(Account account, long cost) {
    return new Call(account, List.of(cost), 0, 0, 0, 0, Report.NONE);
  }

  static Call refund(Account account, long tokens) {
    return new Call(account, List.of(), 0, 0, 0, tokens, Report.NONE);
  }

  static Call settle(Account account, Report report) {
    return new Call(account, List.of(), 0, 0, 0, 0, report);
  }
}
