package dev.sluice.core.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.ClassPathResource;

/** A Lua script, with the modules that it requires inlined. */
public final class Script {
  /** Redis has no {@code require}, so each call of it is replaced by the module's text. */
  private static final Pattern REQUIRE = Pattern.compile("require\\('([\\w/-]+)'\\)");

  private static final String DEADLINE_CHECK = text("redis/deadline");
  private static final String CLOCK = inlined("redis/clock");

  private final String source;
  private final String sha;
  private final @Nullable Script withDeadline;

  public Script(String source) {
    this(source, new Script(withDeadlineCheck(source), null));
  }

  private Script(String source, @Nullable Script withDeadline) {
    this.source = source;
    this.sha = Base16.digest(source.getBytes(UTF_8));
    this.withDeadline = withDeadline;
  }

  /** The check reads the clock, so the script need not read it again. */
  private static String withDeadlineCheck(String source) {
    int start = source.startsWith("#!") ? source.indexOf('\n') + 1 : 0;
    String body = source.substring(start).replace(CLOCK, "script_started_micros");
    return source.substring(0, start) + DEADLINE_CHECK + body;
  }

  /** The variant that takes a deadline as one more argument, and does nothing once it is past. */
  public Script withDeadline() {
    return withDeadline == null ? this : withDeadline;
  }

  /** Reads a script such as {@code ratelimit/acquire} from the class path. This blocks. */
  public static Script load(String name) {
    return new Script(text(name));
  }

  private static String text(String name) {
    try {
      String own =
          new ClassPathResource("/dev/sluice/" + name + ".lua", Script.class)
              .getContentAsString(UTF_8);
      return REQUIRE
          .matcher(own)
          .replaceAll(call -> Matcher.quoteReplacement(inlined(call.group(1))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String inlined(String module) {
    return "(function()\n" + text(module) + "end)()";
  }

  public String source() {
    return source;
  }

  public String sha() {
    return sha;
  }
}
