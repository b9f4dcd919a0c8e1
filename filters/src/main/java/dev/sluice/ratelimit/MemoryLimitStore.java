package dev.sluice.ratelimit;

import dev.sluice.config.Time;
import dev.sluice.ratelimit.LimitStore.Signal;
import dev.sluice.store.MemoryTable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import reactor.core.publisher.Mono;

/** Counts in this process. */
final class MemoryLimitStore implements LimitStore {
  private final MemoryTable<Ledger> ledgers;
  private final List<BiConsumer<Signal, String>> listeners = new CopyOnWriteArrayList<>();
  private final Time time;

  MemoryLimitStore(Time time) {
    this.ledgers = new MemoryTable<>(time, Ledger::new);
    this.time = time;
  }

  @Override
  public Mono<Answer> call(Call call) {
    return Mono.fromSupplier(
        () -> {
          String id = call.account().id();
          List<Signal> signals = new ArrayList<>(0);
          Answer answer =
              ledgers.update(id, ledger -> ledger.apply(call, time.epochMicros(), signals::add));
          signals.forEach(signal -> listeners.forEach(listener -> listener.accept(signal, id)));
          return answer;
        });
  }

  @Override
  public void listen(BiConsumer<Signal, String> listener) {
    listeners.add(listener);
  }

  @Override
  public int gateways() {
    return 1;
  }
}
