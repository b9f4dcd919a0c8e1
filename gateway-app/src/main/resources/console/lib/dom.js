// Finds and builds elements. Strings become text nodes, never markup.

/** @typedef {Node | string | false | null | undefined | Content[]} Content Falsy parts are left out. */

export const find = (selector, within = document) => within.querySelector(selector);

/**
 * @param {string} tag
 * @param {object} attributes `onclick` and the like are listeners; `false`, `null` and `undefined` set nothing
 * @param {...Content} children
 */
export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content security policy forbids the style attribute, but not the style object.
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/**
 * Replaces the children only if they differ, which spares focus, selections and screen readers.
 * Listeners are not compared, so the children must not have any that depend on changing data.
 *
 * @param {Element} element
 * @param {...Content} children
 */
export function update(element, ...children) {
  const next = [...html("div", {}, children).childNodes];
  const now = element.childNodes;
  if (next.length !== now.length || next.some((node, i) => !node.isEqualNode(now[i]))) {
    element.replaceChildren(...next);
  }
}
