package dev.sluice.internal.llm;

import java.util.function.IntConsumer;

/**
 * Estimates a text's tokens from the kinds of its characters, with no vocabulary.
 *
 * <p>A byte-pair tokenizer first splits text into words, groups of up to three digits, and runs of
 * punctuation or of white space. Most of those are one token. So a character that starts such a
 * piece costs about a token, and one that continues it costs little until the piece is long. The
 * weights are in hundredths of a token, and follow OpenAI's {@code o200k_base}.
 */
final class TextEstimator implements IntConsumer {
  private static final int TOKEN = 100;

  private enum Kind {
    LETTER,
    DIGIT,
    PUNCTUATION,
    SPACE,
    LINE_END,
    /** Of Chinese, Japanese or Korean. */
    IDEOGRAPH,
    /** An emoji or the like. */
    SYMBOL
  }

  private long hundredths;
  private Kind kind = Kind.LINE_END;
  private int run;
  private boolean afterLowerCase;
  private long characters;
  private long proseCharacters;

  @Override
  public void accept(int character) {
    Kind previous = kind;
    boolean afterOneMark = previous == Kind.PUNCTUATION && run == 1;
    boolean startsWord = afterLowerCase && character >= 'A' && character <= 'Z'; // as in camelCase
    kind = kindOf(character);
    run = kind == previous && !startsWord ? run + 1 : 1;
    afterLowerCase = character >= 'a' && character <= 'z';
    characters++;
    proseCharacters += character == ' ' || character >= 0x80 ? 1 : 0;
    hundredths +=
        switch (kind) {
          case LETTER -> run == 1 ? (afterOneMark ? 30 : TOKEN) : withinWord(character);
          case DIGIT -> run % 3 == 1 ? TOKEN : 0;
          case PUNCTUATION -> run == 1 ? TOKEN : run == 2 ? 10 : 30;
          case SPACE -> run == 2 ? TOKEN : run > 2 ? 2 : 0;
          case LINE_END -> run > 1 ? 6 : previous == Kind.PUNCTUATION ? 0 : TOKEN;
          case IDEOGRAPH -> 78;
          case SYMBOL -> character > 0xFFFF ? 2 * TOKEN : TOKEN;
        };
  }

  private int withinWord(int character) {
    return run > 16 ? 50 : character >= 0x80 ? 20 : run > 7 ? 15 : 0;
  }

  private static Kind kindOf(int character) {
    if (character >= 0x2000) {
      boolean ideograph =
          (character >= 0x2E80 && character < 0xD800)
              || (character >= 0xF900 && character <= 0xFFFF);
      return ideograph ? Kind.IDEOGRAPH : Kind.SYMBOL;
    }
    if (character >= 0x80 || Character.isLetter(character)) {
      return Kind.LETTER;
    }
    if (character >= '0' && character <= '9') {
      return Kind.DIGIT;
    }
    if (character == '\n' || character == '\r') {
      return Kind.LINE_END;
    }
    return character == ' ' || character == '\t' ? Kind.SPACE : Kind.PUNCTUATION;
  }

  /** Whether spaces and non-ASCII characters are more than a file's name would add to its data. */
  boolean isProse() {
    return proseCharacters * 100 > characters;
  }

  /** Returns the estimate, and starts another text. */
  long finish() {
    long tokens = (hundredths + TOKEN - 1) / TOKEN;
    hundredths = 0;
    kind = Kind.LINE_END;
    run = 0;
    afterLowerCase = false;
    characters = 0;
    proseCharacters = 0;
    return tokens;
  }
}
