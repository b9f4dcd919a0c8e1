package dev.sluice.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.contentOf;

import dev.sluice.testkit.Command;
import dev.sluice.testkit.GatewayProcess;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.json.JsonMapper;

/** Follows the Dockerfile on this machine, from the packaged jar on. A folder stands for /app. */
record Image(Path app) {
  private static final String DOCKERFILE = contentOf(new File("../Dockerfile"), UTF_8);
  private static final String STAGE = DOCKERFILE.substring(DOCKERFILE.indexOf("AS gateway"));
  private static final String QUICKLY = "-XX:TieredStopAtLevel=1";

  static Image build(Path folder) throws IOException {
    Path layers = folder.resolve("layers");
    List<String> extract = new ArrayList<>(List.of(GatewayProcess.JAVA));
    for (String word : first("RUN java (.*)", DOCKERFILE).split(" ", -1)) {
      extract.add(word.replace("/layers", layers.toString()));
    }
    Command.run(Path.of(".."), Map.of(), extract).orThrow();

    Path app = folder.resolve("app");
    for (MatchResult copy : all("COPY --from=build /layers/(\\S+) \\./", STAGE).toList()) {
      FileSystemUtils.copyRecursively(layers.resolve(copy.group(1)), app);
    }
    List<String> archive = new ArrayList<>(List.of(GatewayProcess.JAVA, QUICKLY));
    archive.addAll(List.of(first("RUN java (.*)", STAGE).split(" ", -1)));
    Command.run(app, Map.of(), archive).orThrow();
    return new Image(app);
  }

  GatewayProcess run(Map<String, String> environment) {
    Map<String, String> all = new HashMap<>(environment());
    all.putAll(environment);
    List<String> program = new ArrayList<>(words("ENTRYPOINT (.*)"));
    program.set(0, QUICKLY); // In place of "java".
    program.add(0, "-Xshare:on"); // Fail if the class archive does not fit.
    return new GatewayProcess(program, app, all);
  }

  boolean isHealthy(GatewayProcess gateway) {
    return Command.run(app, gateway.addresses(), words("  CMD (.*)")).status() == 0;
  }

  private static Map<String, String> environment() {
    return all("ENV (\\w+)=\"(.*)\"", STAGE)
        .collect(toMap(env -> env.group(1), env -> env.group(2)));
  }

  private static List<String> words(String instruction) {
    return List.of(JsonMapper.shared().readValue(first(instruction, STAGE), String[].class));
  }

  private static String first(String instruction, String text) {
    return all(instruction, text).findFirst().orElseThrow().group(1);
  }

  private static Stream<MatchResult> all(String instruction, String text) {
    return Pattern.compile("^" + instruction + "$", Pattern.MULTILINE).matcher(text).results();
  }
}
