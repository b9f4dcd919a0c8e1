package dev.sluice.gateway.decide;

/** The names that a proxy's configuration and Sluice share. */
public final class Protocol {
  /**
   * Where the example configurations ask. No route takes this path, so a question that was not
   * understood as one is refused, and cannot pass as a request for a catch-all route.
   */
  public static final String PATH = "/_sluice/decide";

  /** The mark of a question from nginx. */
  public static final String ORIGINAL_URI = "X-Original-URI";

  static final String CONTENT_LENGTH = "X-Forwarded-Content-Length";
  static final String MAX_WAIT = "X-Max-Wait-Ms";

  static final String USER = "X-Sluice-User";
  static final String STATUS = "X-Sluice-Status";
  static final String BODY = "X-Sluice-Body";

  private Protocol() {}

  /** Whether this is {@link #PATH}, or a path below it. */
  public static boolean isReserved(String path) {
    return path.startsWith(PATH)
        && (path.length() == PATH.length() || path.charAt(PATH.length()) == '/');
  }
}
