package dev.sluice.gateway;

import dev.sluice.testkit.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** A new self-signed certificate for 127.0.0.1, as two PEM files and as a key store. */
record Certificate(Path pem, Path key, Path store) {
  static final String STORE_PASSWORD = "for-tests";

  static Certificate create(Path folder, String name) throws IOException, GeneralSecurityException {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    String arguments =
        "-genkeypair -keyalg EC -ext san=ip:127.0.0.1 -alias %1$s -dname CN=%1$s -keystore %1$s.p12 -storepass %2$s"
            .formatted(name, STORE_PASSWORD);
    Command.run(folder, Map.of(), List.of(ServiceTest.with(keytool, arguments.split(" "))))
        .orThrow();

    Path file = folder.resolve(name + ".p12");
    char[] password = STORE_PASSWORD.toCharArray();
    KeyStore store = KeyStore.getInstance(file.toFile(), password);
    return new Certificate(
        write(
            folder.resolve(name + ".crt"), "CERTIFICATE", store.getCertificate(name).getEncoded()),
        write(
            folder.resolve(name + ".key"),
            "PRIVATE KEY",
            store.getKey(name, password).getEncoded()),
        file);
  }

  private static Path write(Path file, String kind, byte[] der) throws IOException {
    String body = Base64.getMimeEncoder().encodeToString(der);
    return Files.writeString(
        file, "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n".formatted(kind, body));
  }
}
