package dev.sluice.gateway;

import dev.sluice.core.internal.config.Time;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/**
 * Says when files have changed and then come to rest. It compares checksums of their contents,
 * which also sees a swapped symlink, or a copy that kept its old date.
 */
final class FileWatch {
  private static final long REST = 2 * Time.SECOND;

  /** Files that keep changing are reported after this, as soon as two looks in a row agree. */
  private static final long MAX_DELAY_MICROS = 3 * Time.SECOND;

  private static final long UNREADABLE = -1;

  private final Time time;
  private Map<Path, Long> seen = Map.of();
  private long changedAt;
  private long firstChangeMicros;
  private boolean unreported;
  private long looksSinceChange;

  FileWatch(Time time) {
    this.time = time;
  }

  /** Watches these too, as they are now. They need not exist. */
  void add(Collection<Path> files) {
    Map<Path, Long> all = new HashMap<>(seen);
    files.forEach(file -> all.computeIfAbsent(file, FileWatch::checksumOf));
    seen = all;
  }

  void noteChange() {
    changedAt = time.micros();
    if (!unreported) {
      firstChangeMicros = changedAt;
    }
    unreported = true;
    looksSinceChange = 0;
  }

  /** Looks at the files, which blocks. It is true once for each change. */
  boolean hasSettled() {
    Map<Path, Long> now =
        seen.keySet().stream().collect(Collectors.toMap(file -> file, FileWatch::checksumOf));
    if (!now.equals(seen)) {
      seen = now;
      noteChange();
      return false;
    }
    looksSinceChange++;
    boolean due =
        unreported
            && (time.micros() - changedAt >= REST
                || time.micros() - firstChangeMicros >= MAX_DELAY_MICROS);
    unreported &= !due;
    return due;
  }

  /** Whether the last look was the first to find a change finished, which is not yet reported. */
  boolean hasJustStopped() {
    return unreported && looksSinceChange == 1;
  }

  private static long checksumOf(Path file) {
    try (var content = new CheckedInputStream(Files.newInputStream(file), new CRC32C())) {
      content.transferTo(OutputStream.nullOutputStream());
      return content.getChecksum().getValue();
    } catch (IOException unreadable) {
      return UNREADABLE;
    }
  }
}
