/** The Authenticate filter: bearer JWTs and API keys. */
@NullMarked
package dev.sluice.auth;

import org.jspecify.annotations.NullMarked;
