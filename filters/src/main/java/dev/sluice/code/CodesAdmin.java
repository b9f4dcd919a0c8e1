package dev.sluice.code;

import dev.sluice.internal.admin.AdminResource;
import dev.sluice.internal.admin.FilterView;
import java.util.Map;
import java.util.Optional;

/** Describes the code filters to the admin API, which has no operation on codes. */
final class CodesAdmin implements AdminResource {
  @Override
  public Map<String, Operation> operations() {
    return Map.of();
  }

  @Override
  public Optional<FilterView> describe(Object settings) {
    if (settings instanceof IssueSettings issue) {
      return Optional.of(viewOf(issue.recipients()));
    }
    return settings instanceof RequireCodeGatewayFilterFactory.Settings require
        ? Optional.of(viewOf(require.recipients()))
        : Optional.empty();
  }

  private static FilterView viewOf(Recipients recipients) {
    return new FilterView(
        recipients.name(),
        recipients.to().toString(),
        values ->
            recipients
                .to()
                .keyOf(values)
                .map(key -> recipients.of(key).subjectIn(recipients.name())));
  }
}
