package dev.sluice.admin;

import java.util.List;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

@AutoConfiguration
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
class AdminAutoConfiguration {
  @Bean
  @ConditionalOnAvailableEndpoint
  AdminEndpoint sluiceAdminEndpoint(List<AdminResource> resources) {
    return new AdminEndpoint(resources);
  }
}
