// The drawer for one key: its counts, ban and override.

import { clearOutcome, removeOverride, reset, setOverride } from "./actions.js";
import { api, pathOf, read } from "./api.js";
import { bar, toned } from "./cells.js";
import { find, html, update } from "./dom.js";
import { count, duration } from "./format.js";
import { Poller } from "./poller.js";
import { Table } from "./table.js";
import { verdictOf } from "./verdict.js";

const drawer = find("#key");
const form = find("#override");
const plan = find("#plan select");
let target;

const table = new Table(find("#counts"), {
  brief: Infinity,
  identify: ({ position }) => position,
  columns: [
    {
      title: "Limit",
      style: "wide prose",
      cell: (row) => [row.limit, html("small", {}, originOf(row))],
    },
    {
      title: "Share",
      style: "share",
      cell: (row) => bar({ admitted: row.remaining / capacityOf(row.limit) }),
    },
    {
      title: "Left",
      style: "number",
      cell: ({ remaining }) => toned(remaining > 0 ? "" : "bad", count(remaining)),
    },
    { title: "Leased", style: "number", cell: ({ leased }) => count(leased) },
    { title: "Full in", style: "number", cell: ({ fullIn }) => (fullIn ? duration(fullIn) : "–") },
  ],
});

const poller = new Poller({
  pause: 2_000,
  async load() {
    const key = target;
    const counts = await read(pathOf("limits", key, plan.value));
    const override = counts.overridden
      ? await read(pathOf("overrides", key)).catch(unlessGone)
      : null;
    return { counts, override };
  },
  show({ counts, override }) {
    showVerdict(verdictOf(counts));
    showPlans(counts);
    showOverride(override);
    const rows = counts.limits.map((limit, position) => ({ ...limit, position }));
    table.show(
      rows.filter(({ applies }) => applies),
      "No limit applies.",
    );
    find("#key-details").hidden = false;
  },
  fail({ message }) {
    showVerdict({ tone: "warn", headline: "Its counts cannot be read", reason: message });
    find("#counts").classList.add("stale");
  },
});

/** Opens a row of the API, or a `name` with the typed `parts` of a key. Its `key` is only shown. */
export function inspect(key) {
  target = key;
  update(find("#key-name"), key.name);
  update(find("#key-title"), key.key);
  showVerdict({ tone: "", headline: "Loading…", reason: "" });
  find("#key-details").hidden = true;
  update(plan);
  form.reset();
  clearOutcome();
  drawer.showModal();
  poller.start();
}

/** An override can end between the two calls. */
function unlessGone(error) {
  if (error.status !== 404) throw error;
  return null;
}

const originOf = (row) => `by ${row.source}${row.plan ? `, on the plan ${row.plan}` : ""}`;

const capacityOf = (limit) => Number(limit.match(/burst (\d+)/)?.[1] ?? parseInt(limit, 10));

function showVerdict({ tone, headline, reason }) {
  find("#verdict").className = tone;
  update(find("#verdict strong"), headline);
  update(find("#verdict p"), reason);
}

/** A plan comes with each request, so the gateway cannot tell which one a key is on. */
function showPlans({ limits, overridden }) {
  const plans = [...new Set(limits.map((limit) => limit.plan).filter(Boolean))];
  find("#plan").hidden = overridden || plans.length === 0;
  if (!overridden) {
    update(plan, new Option("none", ""), ...plans.map((name) => new Option(name, name)));
  }
}

function showOverride(override) {
  find("#unset").hidden = !override;
  if (override) {
    const end =
      override.expiresIn === null
        ? "until it is removed"
        : `for ${duration(override.expiresIn)} more`;
    update(find("#current"), html("strong", {}, override.limits), ` ${end}.`);
  } else {
    update(find("#current"), "This key has none.");
  }
}

api.addEventListener("changed", () => poller.refresh());
drawer.addEventListener("close", () => drawer.open || poller.stop());
plan.addEventListener("change", () => poller.refresh());
find("#reset").addEventListener("click", () => reset(target));
find("#unset").addEventListener("click", () => removeOverride(target));
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { limits, ttl } = form.elements;
  const key = target;
  if ((await setOverride(key, limits.value, ttl.value.trim())) && key === target) form.reset();
});
