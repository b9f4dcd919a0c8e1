// What the tables put into their cells.

import { html } from "./dom.js";

export const keyText = (key) => html("bdi", { class: "key", title: key }, key);

export const keyLink = (key) =>
  html("button", { class: "link", "data-action": "open" }, keyText(key));

export const button = (action, label, subject) =>
  html("button", { "data-action": action, "aria-label": `${label} ${subject}` }, label);

export const toned = (tone, text) => html("span", { class: tone }, text);

/** A bar of stretches, each a share of the width under the name of its style. */
export function bar(shares) {
  const stretches = Object.entries(shares)
    .filter(([, share]) => share > 0)
    .map(([style, share]) => {
      const stretch = html("span", { class: style });
      stretch.style.width = `${(100 * Math.min(share, 1)).toFixed(1)}%`;
      return stretch;
    });
  return html("span", { class: "bar" }, ...stretches);
}
