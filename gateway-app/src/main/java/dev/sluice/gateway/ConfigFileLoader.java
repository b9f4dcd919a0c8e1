package dev.sluice.gateway;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.internal.settings.FoldedFile;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.origin.Origin;
import org.springframework.boot.origin.OriginTrackedResource;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.AbstractResource;
import org.springframework.core.io.Resource;

/**
 * Stands ahead of Boot's loaders, and lets them parse a file only when its bytes have changed. Each
 * document becomes a {@link FoldedFile}.
 */
abstract class ConfigFileLoader implements PropertySourceLoader {
  private static final int MAX_FILES = 64;

  /** By the name of the source. It is static because Boot makes new loaders for each reading. */
  private static final Cache<String, Parsed> LAST_PARSED =
      Caffeine.newBuilder().maximumSize(MAX_FILES).executor(Runnable::run).build();

  /** The order is Boot's, in which application.properties wins over application.yml. */
  @Order(1)
  static final class ForProperties extends ConfigFileLoader {
    ForProperties() {
      super(new PropertiesPropertySourceLoader());
    }
  }

  @Order(2)
  static final class ForYaml extends ConfigFileLoader {
    ForYaml() {
      super(new YamlPropertySourceLoader());
    }
  }

  private record Parsed(Snapshot file, List<PropertySource<?>> documents) {}

  private final PropertySourceLoader parser;

  private ConfigFileLoader(PropertySourceLoader parser) {
    this.parser = parser;
  }

  @Override
  public String[] getFileExtensions() {
    return parser.getFileExtensions();
  }

  @Override
  public List<PropertySource<?>> load(String name, Resource resource) throws IOException {
    return load(name, resource, null);
  }

  @Override
  public List<PropertySource<?>> load(String name, Resource resource, @Nullable Charset encoding)
      throws IOException {
    Snapshot file = new Snapshot(resource);
    Parsed last = LAST_PARSED.getIfPresent(name);
    if (last != null && Arrays.equals(last.file.bytes, file.bytes)) {
      return last.documents;
    }
    List<PropertySource<?>> documents =
        parser.load(name, OriginTrackedResource.of(file, Origin.from(resource)), encoding).stream()
            .<PropertySource<?>>map(
                document ->
                    new FoldedFile(document.getName(), ((MapPropertySource) document).getSource()))
            .toList();
    LAST_PARSED.put(name, new Parsed(file, documents));
    return documents;
  }

  /** A file's bytes at one moment, under the file's name. */
  private static final class Snapshot extends AbstractResource {
    private final Resource file;
    private final byte[] bytes;

    Snapshot(Resource file) throws IOException {
      this.file = file;
      this.bytes = file.getContentAsByteArray();
    }

    @Override
    public InputStream getInputStream() {
      return new ByteArrayInputStream(bytes);
    }

    @Override
    public @Nullable String getFilename() {
      return file.getFilename();
    }

    @Override
    public String getDescription() {
      return file.getDescription();
    }
  }
}
