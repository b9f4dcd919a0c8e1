package dev.sluice.gateway;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.EventLoopGroup;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import reactor.netty.http.HttpResources;

class EventLoopGuardTest {
  @Test
  void seesAnEventLoopBlock() {
    EventLoopGuard guard = new EventLoopGuard();
    EventLoopGroup loops = HttpResources.get().onServer(false);
    loops.submit(() -> LockSupport.parkNanos(1)).syncUninterruptibly();
    assertThatThrownBy(() -> guard.afterEach(null)).hasMessageContaining("Blocked in");
  }
}
