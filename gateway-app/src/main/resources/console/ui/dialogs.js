// Asks before a change, makes it, and says how it ended.

import { ApiError } from "../lib/api.js";
import { find, html, update } from "../lib/dom.js";
import { button, form } from "./controls.js";

const TOAST_MS = 6_000;
let toastTimer;

export function toast(text) {
  clearTimeout(toastTimer);
  update(find("#toast"), text);
  toastTimer = setTimeout(() => update(find("#toast")), TOAST_MS);
}

/** Shows a modal dialog, which is removed once it closes. */
export function openDialog(title, ...content) {
  const dialog = html("dialog", { "aria-label": title }, html("h2", {}, title), content);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", ignoreRepeatedClick, { capture: true });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** The second half of a double click can land on a button of the dialog that the first opened. */
function ignoreRepeatedClick(event) {
  if (event.detail > 1 && event.target.closest("button")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

export function closeDialogs() {
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
}

/**
 * Shows a dialog whose button makes a change. It stays open until the change has been made, so a
 * failure is read next to what was typed.
 *
 * @param {object} options
 * @param {string} options.title
 * @param {import("../lib/dom.js").Content} options.content
 * @param {string} options.verb the button's label
 * @param {boolean} [options.destructive]
 * @param {(fields: FormData) => Promise<any>} options.perform throws to refuse what was typed
 * @param {string} [options.success] what to say afterwards
 * @param {(answer: any) => void} [options.done]
 */
export function askToChange({ title, content, verb, destructive, perform, success, done }) {
  const outcome = html("p", { class: "notice", role: "alert" });
  const cancel = button("Cancel", () => dialog.close());
  const proceed = html("button", { class: destructive ? "primary danger" : "primary" }, verb);
  const buttons = html("footer", {}, cancel, proceed);
  const dialog = openDialog(title, form({}, submit, content, outcome, buttons));

  async function submit(fields) {
    if (dialog.ariaBusy === "true") return;
    dialog.ariaBusy = true;
    update(outcome);
    try {
      const answer = await perform(fields);
      dialog.close();
      if (success) toast(success);
      done?.(answer);
    } catch (error) {
      const unknown = error instanceof ApiError && error.mayHaveApplied;
      const text = unknown ? `The outcome is unknown. ${error.message}` : error.message;
      outcome.className = `notice ${unknown ? "warn" : "bad"}`;
      update(outcome, text);
      if (!dialog.open && error.status !== 401) tell(title, text);
    } finally {
      dialog.ariaBusy = false;
    }
  }
}

/** A dialog with a message alone. */
export function tell(title, text) {
  const close = button("Close", () => dialog.close());
  const dialog = openDialog(title, html("p", {}, text), html("footer", {}, close));
}

export const paragraph = (...content) => html("p", { class: "muted" }, content);
