package dev.sluice.internal.llm;

import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.core.TokenStreamContext;

/**
 * Values by JSON pointer, to be looked up by a parser's position. The segment {@code *} is any
 * element of an array. Once it is filled, any thread may read it.
 */
final class PointerTable<V> {
  private static final String ANY_ELEMENT = "*";

  private static final class Node<V> {
    final Map<String, Node<V>> children = new HashMap<>();
    @Nullable V value;
  }

  private final Node<V> root = new Node<>();
  private final UnaryOperator<String> spelling;
  private int depth;

  PointerTable() {
    this(UnaryOperator.identity());
  }

  /** Two names match if they have the same {@code spelling}. */
  PointerTable(UnaryOperator<String> spelling) {
    this.spelling = spelling;
  }

  /** Returns the value that the pointer has from now on: an earlier one stays. */
  V putIfAbsent(String pointer, V value) {
    Node<V> node = root;
    int segments = 0;
    for (JsonPointer rest = JsonPointer.compile(pointer); !rest.matches(); rest = rest.tail()) {
      node =
          node.children.computeIfAbsent(
              spelling.apply(rest.getMatchingProperty()), name -> new Node<>());
      depth = Math.max(depth, ++segments);
    }
    if (node.value == null) {
      node.value = value;
    }
    return node.value;
  }

  @Nullable V get(TokenStreamContext position) {
    Node<V> node = position.getNestingDepth() > depth ? null : find(position);
    return node == null ? null : node.value;
  }

  private @Nullable Node<V> find(TokenStreamContext position) {
    if (position.inRoot()) {
      return root;
    }
    Node<V> parent = find(position.getParent());
    if (parent == null) {
      return null;
    }
    if (position.inObject()) {
      String name = position.currentName();
      return name.equals(ANY_ELEMENT) ? null : parent.children.get(spelling.apply(name));
    }
    Node<V> any = parent.children.get(ANY_ELEMENT);
    return any != null ? any : parent.children.get(Integer.toString(position.getCurrentIndex()));
  }
}
