// The month whose usage is shown, and its download as CSV.

import { readCsv } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { month } from "../lib/format.js";
import { button, select } from "../ui/controls.js";
import { tell } from "../ui/dialogs.js";

/** Usage is kept for 400 days. */
const MONTHS_KEPT = 14;

/** From "2027-01" to "January 2027", the latest first. */
function months() {
  const now = new Date();
  const starts = Array.from(
    { length: MONTHS_KEPT },
    (_, back) => new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - back)),
  );
  return Object.fromEntries(starts.map((start) => [start.toISOString().slice(0, 7), month(start)]));
}

export const monthOf = (page) => page.choice("month", months());

/** Changes the address's `month`, and then calls `changed`. */
export const monthPicker = (page, changed) =>
  select({
    name: "month",
    label: "Month",
    options: Object.entries(months()),
    value: monthOf(page),
    choose(chosen) {
      page.set({ month: chosen });
      changed();
    },
  });

/** Downloads the month's usage, of one user or of all. */
export function csvButton(page, user) {
  async function download({ target }) {
    const period = monthOf(page);
    target.disabled = true;
    try {
      const href = URL.createObjectURL(await readCsv("usage", { period, user }));
      html("a", {
        href,
        download: `${["usage", period, user].filter(Boolean).join("-")}.csv`,
      }).click();
      URL.revokeObjectURL(href);
    } catch ({ status, message }) {
      if (status !== 401) tell("The download failed", message);
    } finally {
      target.disabled = false;
    }
  }
  return button("Download CSV", download, { id: "csv" });
}
