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
 * Changes only those descendants that differ, which spares focus, selections and screen readers.
 * Listeners are not compared, so the children must not have any that depend on changing data.
 *
 * @param {Element} element
 * @param {...Content} children
 */
export const update = (element, ...children) => patch(element, html("div", {}, children));

function patch(element, wanted) {
  const present = [...element.childNodes];
  const next = [...wanted.childNodes];
  present.slice(next.length).forEach((node) => node.remove());
  next.forEach((node, i) => {
    if (!present[i]) element.append(node);
    else if (present[i].cloneNode().isEqualNode(node.cloneNode())) patch(present[i], node);
    else present[i].replaceWith(node);
  });
}
