/**
 * {@code sluice.mode: decide}: another proxy asks about each request, and Sluice forwards nothing.
 * {@code QuestionReader}, in {@code gateway.client}, turns the question into the request in
 * question. That takes its route's filters as in a proxying gateway, and ends in {@code Admission}
 * in place of the upstream. {@code Answer} gives the outcome a form that the proxy understands.
 */
@NullMarked
package dev.sluice.gateway.decide;

import org.jspecify.annotations.NullMarked;
