package dev.sluice.internal.llm;

import static org.assertj.core.api.Assertions.assertThat;

import com.knuddels.jtokkit.Encodings;
import com.knuddels.jtokkit.api.Encoding;
import com.knuddels.jtokkit.api.EncodingType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Prints the errors that docs/llm.md gives. They hold for these samples, so do not edit those. */
class TextEstimatorTest {
  private static final Encoding TOKENIZER =
      Encodings.newLazyEncodingRegistry().getEncoding(EncodingType.O200K_BASE);

  @ParameterizedTest
  @ValueSource(strings = {"english", "markdown", "java", "lua", "chinese"})
  void isWithinAQuarterOfARealTokenizer(String sample) throws IOException {
    String text = Files.readString(Path.of("src/test/resources/llm", sample + ".txt"));
    TextEstimator estimator = new TextEstimator();
    text.codePoints().forEach(estimator);

    int real = TOKENIZER.countTokensOrdinary(text);
    double error = (double) estimator.finish() / real - 1;

    System.out.printf("%s: %d tokens, estimate %+.0f%%%n", sample, real, 100 * error);
    assertThat(error).isBetween(-0.25, 0.25);
  }
}
