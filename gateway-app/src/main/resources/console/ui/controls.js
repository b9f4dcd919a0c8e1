// Buttons, inputs and forms.

import { html } from "../lib/dom.js";

export const button = (label, onclick, attributes = {}) =>
  html("button", { type: "button", onclick, ...attributes }, label);

export const input = (name, attributes = {}) =>
  html("input", { name, autocapitalize: "off", spellcheck: "false", ...attributes });

export const field = (label, control, hint) =>
  html(
    "label",
    { class: "field" },
    html("span", {}, label),
    control,
    hint && html("small", {}, hint),
  );

export const submitButton = (label) => html("button", { class: "primary" }, label);

/** A form that is handled in the page. `submit` gets its FormData. */
export function form(attributes, submit, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(new FormData(event.target));
  };
  return html("form", { autocomplete: "off", onsubmit, ...attributes }, content);
}

/**
 * @typedef {object} Choice
 * @property {string} name
 * @property {string} label
 * @property {[value: string, text: string][]} options
 * @property {string} value the one chosen at first
 * @property {(value: string) => void} [choose]
 */

/** @param {Choice} choice */
export const segments = ({ name, label, options, value, choose }) =>
  html(
    "fieldset",
    { class: "segments", "aria-label": label, onchange: ({ target }) => choose(target.value) },
    options.map(([option, text]) =>
      html(
        "label",
        {},
        input(name, { type: "radio", value: option, checked: option === value }),
        text,
      ),
    ),
  );

/** @param {Choice} choice */
export const select = ({ name, label, options, value, choose }) =>
  html(
    "select",
    { name, "aria-label": label, onchange: ({ target }) => choose?.(target.value) },
    optionsOf(options, value),
  );

export const optionsOf = (options, chosen) =>
  options.map(([value, text]) => html("option", { value, selected: value === chosen }, text));

const TYPING_PAUSE_MS = 200;

/** Calls `search` with the trimmed text once the typing pauses. */
export function searchBox(label, value, search) {
  let timer;
  const oninput = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(() => target.isConnected && search(target.value.trim()), TYPING_PAUSE_MS);
  };
  return input("search", {
    type: "search",
    value,
    placeholder: label,
    "aria-label": label,
    oninput,
  });
}
