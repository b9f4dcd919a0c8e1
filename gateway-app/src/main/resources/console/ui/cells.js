// Small pieces of content, for tables and elsewhere.

import { addressOf } from "../lib/address.js";
import { html } from "../lib/dom.js";
import { count } from "../lib/format.js";

export const NONE = "–";

/** After a slash, after a dot in a name, and between the groups of an IPv6 address. */
const LINE_BREAKS = /(?<=\/)(?![/\d])|(?<=[a-z]\.)|(?<=[\da-f]:)(?=[\da-f]*:)/i;
const MAX_UNBROKEN_CHARACTERS = 24;

/** Users' text or an address. It does not reorder the text around it, nor wrap within a number. */
export function code(text) {
  const pieces = text
    .split(LINE_BREAKS)
    .map((piece, i) => [
      i > 0 && html("wbr", {}),
      piece.length > MAX_UNBROKEN_CHARACTERS ? piece : html("span", { class: "unbroken" }, piece),
    ]);
  return html("bdi", { class: "code" }, pieces);
}

export const link = (view, parameters, ...content) =>
  html("a", { href: addressOf(view, parameters) }, content);

export const keyLink = ({ name, id, key }) => link("key", { name, id }, code(key));

export const customerLink = (id) => link("customer", { id }, code(id));

export const toned = (tone, text) => html("span", { class: tone }, text);

export const badge = (tone, text) => html("span", { class: `badge ${tone}` }, text);

/** A second line in smaller type. */
export const detail = (...content) => html("small", {}, content);

export const refusedCount = (refused) => toned(refused ? "bad" : "muted", count(refused));

/** A button for one of a table's `actions`. */
export const rowButton = (action, label, subject) =>
  html("button", { "data-action": action, "aria-label": `${label} ${subject}` }, label);

/** A bar of stretches, each a share of the width under the name of its colour. */
export function bar(shares) {
  const stretches = Object.entries(shares)
    .filter(([, share]) => share > 0)
    .map(([colour, share]) =>
      html("span", {
        class: colour,
        style: { width: `${(100 * Math.min(share, 1)).toFixed(1)}%` },
      }),
    );
  return html("span", { class: "bar", "aria-hidden": true }, stretches);
}

/** Labelled values, from `[label, content]` pairs. Pairs without content are left out. */
export const facts = (pairs) =>
  html(
    "dl",
    { class: "facts" },
    pairs
      .filter(([, content]) => content)
      .map(([label, content]) => html("div", {}, html("dt", {}, label), html("dd", {}, content))),
  );

export const tile = ({ id, label, figure, remark, tone = "" }) =>
  html(
    "div",
    { id, class: "tile" },
    html("dt", {}, label),
    html("dd", { class: `figure ${tone}` }, figure),
    html("dd", { class: "muted" }, remark),
  );

export const empty = (headline, ...advice) =>
  html("p", { class: "empty" }, html("strong", {}, headline), advice);

/** The top of a view. `parent` is a link to the list that it came from. */
export const heading = ({ title, summary, parent, tools }) =>
  html(
    "header",
    { class: "heading" },
    html(
      "div",
      {},
      parent && html("p", { class: "parent" }, parent),
      html("h1", { tabindex: -1 }, title),
      summary && html("p", { class: "muted" }, summary),
    ),
    tools && html("div", { class: "tools" }, tools),
  );
