package dev.sluice.core.ratelimit.algorithm;

import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.Algorithm;
import dev.sluice.core.ratelimit.Limit;
import dev.sluice.core.ratelimit.store.StoreRequest.LeaseRequest;
import java.util.ArrayList;
import java.util.List;

/**
 * A {@link Bucket} with the lease accounting that only Redis does: the model of token-bucket.lua,
 * idle-periods.lua and leases.lua. The wrapped bucket counts spent tokens only.
 */
public final class LeasedBucket {
  public static final long LEASE_EXPIRY_MICROS = 7 * Time.SECOND;
  public static final long LONG_LEASE_EXPIRY_MICROS = 32 * Time.SECOND;

  private static final long MIN_LEASE_REFILL_MICROS = 50 * Time.MILLISECOND;
  private static final int MAX_LEASES = 64;
  private static final int LONG_HISTORY = 16;

  /** A lease as the store sees it. */
  public static final class LeaseRecord {
    private final long id;
    private final long tokens;
    private final long grantedAt;
    private final long expiresAt;
    private final long usedAtGrant;
    private boolean recalled;
    private long recalledAt;

    private LeaseRecord(LeaseRequest request, long tokens, long grantedAt, long usedAtGrant) {
      this.id = request.leaseId();
      this.tokens = tokens;
      this.grantedAt = grantedAt;
      this.expiresAt =
          grantedAt + (request.longLived() ? LONG_LEASE_EXPIRY_MICROS : LEASE_EXPIRY_MICROS);
      this.usedAtGrant = usedAtGrant;
    }

    public boolean isRecalled() {
      return recalled;
    }

    public void recall(long now) {
      recalledAt = recalled ? recalledAt : now;
      recalled = true;
    }

    public boolean recalledWithin(long timeout, long now) {
      return recalled && now - recalledAt < timeout;
    }
  }

  public final Limit limit;
  public final Bucket spent;

  /** Oldest first. */
  public final List<LeaseRecord> leases = new ArrayList<>();

  private IdlePeriods idle = new IdlePeriods();

  public LeasedBucket(Limit limit, long now) {
    this.limit = limit;
    this.spent = Bucket.create(limit.algorithm(), now);
  }

  public long leased() {
    return leases.stream().mapToLong(lease -> lease.tokens).sum();
  }

  public long available() {
    return spent.available(limit) - leased();
  }

  public long microsUntilAvailable(long tokens, long now) {
    return spent.microsUntilAvailable(limit, tokens + leased(), now);
  }

  /** A lease counts as spent when it expires, unless this call returns it. */
  public void advance(long now, long returnedId) {
    for (LeaseRecord lease : List.copyOf(leases)) {
      if (lease.id != returnedId && lease.expiresAt <= now) {
        if (lease.expiresAt > spent.timestampMicros) {
          refill(lease.expiresAt);
        }
        spent.used += leases.remove(lease) ? lease.tokens : 0;
      }
    }
    refill(now);
  }

  private void refill(long now) {
    if (limit.algorithm() == Algorithm.FIXED_WINDOW && now >= spent.timestampMicros) {
      leases.clear();
    }
    long from = Math.min(spent.timestampMicros, now);
    if (limit.algorithm() == Algorithm.TOKEN_BUCKET
        && !leases.isEmpty()
        && limit.tokensRefilledIn(now - from) >= spent.used) {
      long idleFrom = Math.min(now, from + limit.microsToRefill(spent.used));
      idle.add(idleFrom, now, leases.get(0).grantedAt, limit.microsToRefill(leased() - pool()));
    }
    spent.advance(limit, now);
  }

  public long maxLease(LeaseRequest request) {
    int holders = leases.size() + 1;
    long share = available() / (4L * holders);
    long refill = Math.min(limit.tokensRefilledIn(MIN_LEASE_REFILL_MICROS), limit.burst() / 4);
    long max =
        switch (limit.algorithm()) {
          case TOKEN_BUCKET -> Math.max(share, refill);
          case FIXED_WINDOW -> share;
          case SLIDING_WINDOW, LEAKY_BUCKET -> 0;
        };
    if (holders > 1 || !request.mayBeExclusive()) {
      max = Math.min(max, maxShared(request, holders));
    }
    return holders > MAX_LEASES ? 0 : Math.min(max, available());
  }

  private long maxShared(LeaseRequest request, int holders) {
    long own = part(request);
    long room = limit.burst() / 25 - leased();
    long fromPool = Math.min(own, pool() - Math.min(leased(), (holders - 1) * own));
    long fromHeadroom = holders <= request.processes() ? Math.min(2 * own, room - spent.used) : 0;
    return Math.min(Math.max(fromPool, fromHeadroom), room);
  }

  private long pool() {
    return limit.burst() / 50;
  }

  private long part(LeaseRequest request) {
    return (pool() + request.processes() - 1) / request.processes();
  }

  public boolean isExclusive(LeaseRecord lease, LeaseRequest request) {
    return lease.tokens > 2 * part(request);
  }

  public boolean hasLongHistory() {
    return leased() > pool() && idle.size() > LONG_HISTORY;
  }

  public boolean isStale(LeaseRecord lease, long more, long now) {
    long refilled =
        limit.algorithm() == Algorithm.TOKEN_BUCKET
            ? limit.tokensRefilledIn(now - lease.grantedAt)
            : 0;
    long known = Math.max(0, lease.usedAtGrant - refilled);
    return spent.used + leased() + more - known > limit.burst() / 25;
  }

  public void grant(LeaseRequest request, long tokens, long now) {
    if (leases.isEmpty()) {
      idle = new IdlePeriods();
    }
    leases.add(new LeaseRecord(request, tokens, now, spent.used + leased()));
  }

  /** Ends a lease if it is still open, and returns whether it had been recalled. */
  public boolean end(long id, long unspent, long refillStart, long firstHalfStart, long now) {
    LeaseRecord lease = leases.stream().filter(each -> each.id == id).findFirst().orElse(null);
    if (lease == null) {
      return false;
    }
    leases.remove(lease);
    long tokens = lease.tokens - unspent;
    spent.used += tokens;
    if (limit.algorithm() == Algorithm.TOKEN_BUCKET) {
      long half = (lease.tokens + 1) / 2;
      credit(Math.min(tokens, half), firstHalfStart);
      if (tokens > half) {
        credit(tokens - half, refillStart + limit.microsToRefill(half));
      }
      refill(now);
    }
    return lease.recalled;
  }

  private void credit(long tokens, long refillStart) {
    long length = Math.min(limit.microsToRefill(tokens), idle.lengthSince(refillStart));
    long refilled = Math.min(tokens, limit.tokensRefilledIn(length));
    idle.consume(refillStart, length);
    spent.used -= refilled;
    spent.timestampMicros -= Math.max(0, length - limit.microsToRefill(refilled));
  }
}
