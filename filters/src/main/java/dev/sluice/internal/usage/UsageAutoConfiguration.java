package dev.sluice.internal.usage;

import dev.sluice.core.internal.config.ConditionalOnSluiceEnabled;
import org.springframework.boot.autoconfigure.AutoConfiguration;

@AutoConfiguration
@ConditionalOnSluiceEnabled
class UsageAutoConfiguration {}
