package dev.sluice.lock;

import dev.sluice.core.OnStoreFailure;
import dev.sluice.core.internal.lease.LeaseConfig;
import dev.sluice.core.lock.internal.PermitRequest;
import dev.sluice.internal.condition.Condition;
import dev.sluice.internal.key.Key;
import dev.sluice.internal.upstream.BeforeSend;

/** The arguments of one ConcurrencyLimit filter. */
record ConcurrencySettings(
    SemaphoreScope scope,
    int max,
    LeaseConfig leaseConfig,
    long waitMicros,
    OnStoreFailure onStoreFailure,
    Condition when)
    implements BeforeSend.Delay {

  @Override
  public boolean mayDelay() {
    return waitMicros > 0;
  }

  PermitRequest requestFor(Key key) {
    return new PermitRequest(key.subjectIn(scope.name()), max, leaseConfig, waitMicros);
  }
}
