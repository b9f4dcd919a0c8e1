package dev.sluice.chaos;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toCollection;

import dev.sluice.chaos.checks.Check;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * A deliberate bug, and the checks that must detect it.
 *
 * @param resource a Lua script's name, or a class file
 */
record Sabotage(String resource, String original, String replacement, Set<Check> detectedBy) {
  static final List<Sabotage> ALL =
      List.of(
          // Counts are never written back.
          new Sabotage(
              "ratelimit/acquire",
              "key_state.write(KEYS[1], buckets,",
              "key_state.write(KEYS[1], {},",
              Set.of(Check.RATE, Check.RATE_IN_OUTAGE)),
          // A semaphore has one permit too many.
          new Sabotage(
              "lock/acquire",
              ">= tonumber(ARGV[3])",
              "> tonumber(ARGV[3])",
              Set.of(Check.ONE_HOLDER, Check.SLOTS)),
          // The fencing token rises only once a second.
          new Sabotage(
              "lock/shard",
              "  return token\n",
              "  return math.floor(token / 1000000)\n",
              Set.of(Check.FENCED_WRITES)),
          // A request that is still running does not hold its key.
          new Sabotage(
              "idempotency/claim",
              "and tonumber(deadline) <= now then\n  state = not unsent and 'unknown'",
              "then\n  state = nil",
              Set.of(Check.IDEMPOTENCY)),
          // A code is not used up.
          new Sabotage("code/redeem", "'code', '', 'old_code'", "'old_code'", Set.of(Check.CODES)),
          // A failed attempt is not followed by another.
          new Sabotage(
              "defer/advance", "if state == 'scheduled' then", "if false then", Set.of(Check.JOBS)),
          // Some jobs are stored, and refused as if the queue were full.
          new Sabotage(
              "defer/accept",
              "return 1",
              "return ARGV[1]:byte() % 16 == 0 and 0 or 1",
              Set.of(Check.REFUSALS)),
          // The other gateways are not told of a write.
          new Sabotage("cache/invalidate", "'invalid '", "'unheard '", Set.of(Check.CACHE)),
          // Some batches of usage are skipped, and one that is sent again counts again.
          new Sabotage(
              "usage/add-batch",
              "tonumber(last) >= tonumber(sequence)",
              "tonumber(sequence) % 4 == 0",
              Set.of(Check.USAGE)),
          // An interim response is taken for the final one, which takes getting past two guards.
          new Sabotage(
              "internal/transport/Http1Connection.class",
              constant("INFORMATIONAL"),
              constant("UNKNOWN"),
              Set.of(Check.OWN_RESPONSE)),
          new Sabotage(
              "internal/transport/Attempt.class",
              branchIfBelow(200),
              branchIfBelow(100),
              Set.of(Check.OWN_RESPONSE)));

  /** The bytecode of a comparison with a constant: sipush, and if_icmplt. */
  private static String branchIfBelow(int constant) {
    return new String(new char[] {0x11, 0, (char) constant, 0xa1});
  }

  /** A short ASCII name as a class file's constant pool holds it: two bytes of length first. */
  private static String constant(String name) {
    return "\0" + (char) name.length() + name;
  }

  static Set<Check> mustFail() {
    return ALL.stream()
        .flatMap(each -> each.detectedBy.stream())
        .collect(toCollection(TreeSet::new));
  }

  /** Writes all the bugs into a copy of the service's jar. */
  static void applyAll(Path copy) throws IOException {
    // Spring Boot reads a jar within a jar only if it is not compressed.
    try (FileSystem jar = FileSystems.newFileSystem(copy, Map.of("noCompression", true));
        DirectoryStream<Path> libraries =
            Files.newDirectoryStream(jar.getPath("BOOT-INF/lib"), "sluice-*.jar")) {
      for (Path library : libraries) {
        applyToLibrary(library);
      }
    }
  }

  private static void applyToLibrary(Path jar) throws IOException {
    try (FileSystem library = FileSystems.newFileSystem(jar)) {
      for (Sabotage sabotage : ALL) {
        Path file = library.getPath(sabotage.path());
        if (Files.exists(file)) {
          // This charset maps each byte to itself, so class files survive it.
          Files.writeString(file, sabotage.applyTo(Files.readString(file, ISO_8859_1)), ISO_8859_1);
        }
      }
    }
  }

  String path() {
    return "/dev/sluice/" + resource + (resource.endsWith(".class") ? "" : ".lua");
  }

  String applyTo(String source) {
    if (!source.contains(original)) {
      throw new IllegalStateException(path() + " has changed, and no longer says: " + original);
    }
    return source.replace(original, replacement);
  }
}
