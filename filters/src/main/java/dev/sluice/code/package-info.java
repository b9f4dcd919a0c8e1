/** The IssueCode and RequireCode filters. */
@NullMarked
package dev.sluice.code;

import org.jspecify.annotations.NullMarked;
