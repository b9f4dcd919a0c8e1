package dev.sluice.consumer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.consumer.ConsumerStore.Changes;
import dev.sluice.consumer.ConsumerStore.Row;
import dev.sluice.consumer.Consumers.Listed;
import dev.sluice.core.internal.config.Time;
import dev.sluice.internal.http.RefusalException;
import dev.sluice.internal.key.ApiKeys;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What every store does, seen through {@link Consumers}. Tests may share a store. */
abstract class ConsumerStoreContract {
  abstract ConsumerStore store();

  static Consumers consumersIn(ConsumerStore store) {
    Time time = Time.real();
    return new Consumers(store, new ChangeFollower(store, new ConsumerCache(time, 0), time), time);
  }

  static String hash(String key) {
    return ApiKeys.hash(key);
  }

  Consumers consumers() {
    return consumersIn(store());
  }

  void create(String... ids) {
    for (String id : ids) {
      consumers().save(id, same -> same).block();
    }
  }

  private static Mono<Integer> status(Mono<?> operation) {
    return operation
        .thenReturn(200)
        .onErrorResume(
            RefusalException.class, refusal -> Mono.just(refusal.problem().status().value()));
  }

  private String ownerOf(String key) {
    return store().findByKey(hash(key)).block().row().id();
  }

  @Test
  void ofManyWhoClaimOneKeyAtOnceOneGetsIt() {
    String[] ids = {"race 1", "race 2", "race 3", "race 4"};
    create(ids);
    Consumers consumers = consumers();

    assertThat(
            Flux.just(ids)
                .flatMap(id -> status(consumers.addKey(id, "k", hash("contested"), null)))
                .collectList()
                .block())
        .containsExactlyInAnyOrder(200, 409, 409, 409);
    assertThat(ids)
        .filteredOn(id -> !consumers.get(id).block().keys().isEmpty())
        .containsExactly(ownerOf("contested"));
  }

  @Test
  void changesAtOnceAreAllKeptUpToTheLimitOfKeys() {
    create("busy");
    Consumers consumers = consumers();

    assertThat(
            Flux.range(0, Consumers.MAX_KEYS + 2)
                .flatMap(i -> status(consumers.addKey("busy", "k" + i, hash("busy" + i), null)), 8)
                .collectList()
                .block())
        .filteredOn(status -> status != 200)
        .containsExactly(409, 409);
    assertThat(consumers.get("busy").block().keys()).hasSize(Consumers.MAX_KEYS);
  }

  @Test
  void deletingAConsumerEndsItsKeysForGood() {
    create("gone", "heir");
    consumers().addKey("gone", "k", hash("inherited"), null).block();
    consumers().delete("gone").block();
    assertThat(status(consumers().delete("gone")).block()).isEqualTo(404);
    assertThat(consumers().list("gone", "", 10).block()).isEmpty();
    create("gone");

    assertThat(ownerOf("inherited")).isEmpty();
    assertThat(consumers().get("gone").block().keys()).isEmpty();
    consumers().addKey("heir", "k", hash("inherited"), null).block();
    assertThat(ownerOf("inherited")).isEqualTo("heir");
  }

  @Test
  void anExpiredKeyIsNotListedAndCanHaveANewOwner() {
    create("first", "second");
    consumers().addKey("first", "k", hash("brief"), Duration.ofMillis(1)).block();
    await().until(() -> consumers().get("first").block().keys().isEmpty());

    consumers().addKey("second", "k", hash("brief"), null).block();
    assertThat(ownerOf("brief")).isEqualTo("second");
  }

  @Test
  void addingAKeyAgainKeepsItsIdAndSetsItsTtl() {
    create("again");
    Consumer.Key first = consumers().addKey("again", "k1", hash("again"), null).block();
    Consumer.Key timed =
        consumers().addKey("again", "k2", hash("again"), Duration.ofDays(1)).block();

    assertThat(timed.id()).isEqualTo("k1");
    assertThat(timed.expiresAtMillis() - first.createdAtMillis())
        .isBetween(86_400_000L, 86_500_000L);
    assertThat(consumers().addKey("again", "k3", hash("again"), null).block()).isEqualTo(timed);
  }

  @Test
  void listsAnyTextInTheOrderOfItsBytes() {
    List<String> ids = List.of("p", "p\0", "p ", "p/{x}", "pA", "pa", "p}", "p\uFF21", "p😀");
    create(ids.toArray(String[]::new));
    create("o", "q");

    assertThat(consumers().list("p", "a", 20).block()).map(Listed::id).isEqualTo(ids);
    for (int i = 0; i < ids.size(); i++) {
      assertThat(consumers().list("p", ids.get(i), 2).block())
          .map(Listed::id)
          .isEqualTo(ids.subList(i + 1, Math.min(i + 3, ids.size())));
    }
  }

  @Test
  void aReaderWithoutAPositionIsToldWhoIsDisabled() {
    for (String id : List.of("off 2", "off 1", "on again", "deleted")) {
      consumers().save(id, old -> new Consumer("", Map.of(), true, List.of())).block();
    }
    consumers().save("on again", old -> Consumer.NEW).block();
    consumers().delete("deleted").block();

    Changes start = store().changesAfter(-1, 1).block();
    assertThat(start.disabledIds()).containsExactly("off 2", "off 1");
    assertThat(store().changesAfter(start.position(), 1).block().disabledIds()).isEmpty();
  }

  @Test
  void theLogGivesEachChangeAfterAPositionWithThePresentRecord() {
    create("log 0");
    Changes start = store().changesAfter(-1, 10).block();
    assertThat(start.continuous()).isFalse();
    assertThat(start.anyConsumer()).isTrue();
    create("log 1", "log 2");
    consumers().delete("log 1").block();

    Changes first = store().changesAfter(start.position(), 2).block();
    assertThat(first.rows())
        .containsExactly(new Row("log 1", ""), new Row("log 2", Consumer.NEW.toJson()));
    Changes rest = store().changesAfter(first.position(), 2).block();
    assertThat(rest.rows()).containsExactly(new Row("log 1", ""));
    assertThat(rest.position()).isEqualTo(first.head());
    assertThat(store().changesAfter(rest.position(), 2).block())
        .matches(end -> end.continuous() && end.rows().isEmpty());
  }
}
