package dev.sluice.core.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.core.ConfigurationException;
import dev.sluice.core.internal.config.Parsers;
import dev.sluice.core.internal.config.Time;
import dev.sluice.core.ratelimit.store.BucketKey;
import dev.sluice.core.ratelimit.store.KeyState;
import dev.sluice.core.ratelimit.store.StoreRequest.Acquire;
import dev.sluice.testkit.Gibberish;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          5/s                          | [5/s]
          5 / Minute BURST 9           | [5/min burst 9]
          5/sec,6/m, 7/hour ,8/d       | [5/s, 6/min, 7/h, 8/day]
          10/s burst 20,100/min,       | [10/s burst 20, 100/min]
          1/15 minutes Token_Bucket    | [1/15min]
          1/60s, 2/7200s               | [1/min, 2/2h]
          0/s                          | [0/s]
          5/s leaky-bucket             | [5/s leaky-bucket]
          5/s burst 2 leaky-bucket     | [5/s burst 2 leaky-bucket]
          10/min leaky-bucket          | [10/min burst 5 leaky-bucket]
          0/s leaky-bucket             | [0/s leaky-bucket]
          1000000000000/month, 1/week  | [1000000000000/month, 1/week]
          """)
  void parses(String text, String limits) {
    assertThat(Limit.parseAll(text, ZoneOffset.UTC)).hasToString(limits);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          5/fortnight          | unknown period 'fortnight'
          5/dya                | Did you mean 'day'?
          -5/s                 | '-5' is not a whole number
          1.5/s                | '1.5' is not a whole number
          1000000000001/s      | from 0 to 1000000000000
          1, 000/day           | ambiguous
          9/s burst 1, 000/min | ambiguous
          1,500,000/day        | ambiguous
          1,000/day            | ambiguous
          10/s burst 1,000     | ambiguous
          5                    | COUNT/PERIOD
          5/0s                 | '0' is not a whole number
          5/9999month          | from 1 to 122
          5/s burst 0          | admits nothing
          5/s burst 2 fixed-window | takes no burst
          100001/h sliding-window  | at most 100000
          0/s burst 5          | takes no burst
          5/s token-buket      | Did you mean 'token-bucket'?
          5/min, 9/60s         | two limits of one period
          ,                    | holds no limit
          """)
  void rejects(String text, String cause) {
    assertThatThrownBy(() -> Limit.parseAll(text, ZoneOffset.UTC))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void anyTextIsRejectedOrGivesLimitsThatAdmitARequest() {
    Stream<String> texts =
        Gibberish.around(
            3,
            "10/s burst 20",
            "1000000000000/month fixed-window",
            "5/15min sliding-window, 1/3660day",
            "0/s",
            "9 / h burst 3 leaky-bucket");
    for (List<Limit> limits :
        Parsers.parsesOrRejects(texts, text -> Limit.parseAll(text, ZoneOffset.UTC))) {
      if (limits.stream().allMatch(limit -> limit.burst() > 0)) {
        Acquire request = new Acquire(new BucketKey("id", limits), 1);
        assertThat(new KeyState().execute(request, 1_798_675_200L * Time.SECOND).admitted())
            .as("%s", limits)
            .isOne();
      }
    }
  }
}
