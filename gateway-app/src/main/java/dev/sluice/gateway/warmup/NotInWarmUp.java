package dev.sluice.gateway.warmup;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Profile;

/**
 * Keeps a component out of the gateway that the warm-up runs, because it reads the user's files or
 * needs an auto-configuration that warm-up.yml does not list.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Profile("!" + IsolatedGateway.PROFILE)
public @interface NotInWarmUp {}
