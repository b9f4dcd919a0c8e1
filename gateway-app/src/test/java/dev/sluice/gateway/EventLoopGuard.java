package dev.sluice.gateway;

import io.netty.buffer.ByteBufUtil;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import reactor.blockhound.BlockHound;

/**
 * Fails a test during which an event loop blocked, or Netty found a buffer that was never freed.
 */
final class EventLoopGuard implements AfterEachCallback {
  static final Queue<Throwable> OFFENCES = new ConcurrentLinkedQueue<>();

  static {
    BlockHound.builder()
        .loadIntegrations()
        .blockingMethodCallback(method -> OFFENCES.add(new AssertionError("Blocked in " + method)))
        .install();
    ByteBufUtil.setLeakListener(
        (type, records) -> OFFENCES.add(new AssertionError("Leaked " + type + records)));
  }

  @Override
  public void afterEach(ExtensionContext test) {
    Throwable first = OFFENCES.peek();
    OFFENCES.clear();
    if (first != null) {
      throw new AssertionError(first.getMessage(), first);
    }
  }
}
