package dev.sluice.http;

import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpStatus;

/** Ends a filter's work on a request from any depth. {@link Refusals} answers the client. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final transient Problem problem;

  public Refusal(Problem problem) {
    this(problem, problem.detail());
  }

  private Refusal(Problem problem, String rule) {
    super(rule, null, false, false);
    this.problem = problem;
  }

  public static Refusal badRequest(String detail) {
    return new Refusal(Problem.of(HttpStatus.BAD_REQUEST, detail));
  }

  /** The same answer, with a cause for the log alone. */
  public Refusal because(Throwable cause) {
    return new Refusal(problem, NestedExceptionUtils.getMostSpecificCause(cause).toString());
  }

  public Problem problem() {
    return problem;
  }
}
