package dev.sluice.core.lock.store;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HoldersTest {
  @Test
  void leasesThatEndTogetherAreKeptApartAndARenewedOneOutlivesThem() {
    Holders holders = new Holders();
    holders.put("a", 10);
    holders.put("b", 10);
    holders.put("c", 10);
    holders.put("d", 20);
    holders.put("a", 30);
    assertThat(holders.remove("b")).isTrue();
    assertThat(holders.firstLeaseEndMicros()).isEqualTo(10);

    holders.removeEndedBy(10);

    assertThat(holders.remove("c")).isFalse();
    assertThat(holders.count()).isEqualTo(2);
    assertThat(holders.firstLeaseEndMicros()).isEqualTo(20);
    assertThat(holders.lastLeaseEndMicros()).isEqualTo(30);
  }
}
