// Finds and builds elements. Strings become text nodes, never markup.

export const find = (selector, within = document) => within.querySelector(selector);

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fill(element, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.append(...children);
  return element;
}

/** Replaces the children only if they differ, which spares focus, selections and screen readers. */
export function update(element, ...children) {
  const next = [...html("div", {}, ...children.filter((child) => child !== "")).childNodes];
  const now = element.childNodes;
  if (next.length !== now.length || next.some((node, i) => !node.isEqualNode(now[i]))) {
    element.replaceChildren(...next);
  }
}
