// One key under one name: whether it is refused and why, its counts, and its override.

import { path, read, readIfPresent } from "../lib/api.js";
import { html, update } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { readCatalog } from "../parts/catalog.js";
import { COUNT_COLUMNS } from "../parts/counts.js";
import { block, removeOverride, reset, setOverride } from "../parts/key-actions.js";
import { refusalDetails } from "../parts/refusal.js";
import { isPlanUnknown, verdictOf } from "../parts/verdict.js";
import { Card } from "../ui/card.js";
import { code, empty, heading, link } from "../ui/cells.js";
import { button, optionsOf, select } from "../ui/controls.js";
import { Table } from "../ui/table.js";

const PLAN_ORIGINS = {
  parameter: "as chosen here",
  consumer: "which is the customer's",
  refusal: "as recorded at its last refusal",
};

export function keyView(page) {
  const { name = "" } = page.parameters;
  const title = html("span", {}, "Key");
  const verdict = html("div", { id: "verdict" });
  const refusal = html("div", {});
  const refusalCard = new Card({ id: "last-refusal", title: "Last refusal" }, refusal);
  const counts = countsCard(page, () => reload());
  const override = overrideCard();
  const all = new Card(
    { id: "key" },
    html("div", { class: "stack" }, verdict, refusalCard.element, counts.element, override.element),
  );

  const reload = page.watch([all], {
    pauseMs: 2_000,
    load: () => load(page.parameters),
    show(key) {
      const { tone, headline, reason } = verdictOf(key);
      const last = key.lastRefusal ?? key.lastShadowRefusal;
      update(title, code(key.key));
      verdict.className = `card verdict ${tone}`;
      update(verdict, html("strong", {}, headline), html("p", {}, reason));
      refusalCard.element.hidden = key.seen === null;
      update(refusal, refusalDetails(last, key.catalog));
      for (const card of [counts, override]) {
        card.element.hidden = !key.limits;
        if (key.limits) card.show(key);
      }
    },
  });

  return [
    heading({ parent: link("keys", { name }, "Keys"), title, summary: `Under the name ${name}` }),
    all.element,
  ];
}

async function load({ name = "", id, key: value, plan }) {
  const catalog = await readCatalog();
  const key = catalog.isRateLimit(name)
    ? await read(path`limits/${name}`, { id, key: value, plan })
    : await read(path`activity/${name}`, { id, key: value });
  // An override can end between the two calls.
  const override = key.overridden
    ? await readIfPresent(path`overrides/${name}`, { id, key: value })
    : null;
  return { ...key, value, override, catalog };
}

function countsCard(page, reload) {
  let shown;
  const plans = select({
    name: "plan",
    label: "Plan",
    options: [],
    choose(plan) {
      page.set({ plan });
      reload();
    },
  });
  const table = new Table({ columns: COUNT_COLUMNS, identify: (_, index) => index });
  const tools = [plans, button("Reset", () => reset(shown), { id: "reset", class: "danger" })];
  const card = new Card({ id: "counts", title: "Counts", tools }, table.element);
  return {
    element: card.element,
    show(key) {
      shown = key;
      const listed = key.limits.flatMap(({ plan }) => plan ?? []);
      // A link may name a customer's plan that has no limits of its own.
      const names = [...new Set([...listed, page.parameters.plan])].filter(Boolean);
      plans.hidden = listed.length === 0;
      update(
        plans,
        optionsOf([["", "Its own plan"], ...names.map((name) => [name, `If on ${name}`])]),
      );
      plans.value = page.parameters.plan ?? "";
      card.setCaption(listed.length > 0 && !key.overridden && planOf(key));
      table.show(
        key.limits.filter(({ applies, shadow, plan }) => applies || (shadow && !plan)),
        empty("No limit applies"),
      );
    },
  };
}

function planOf(key) {
  if (isPlanUnknown(key)) return "No plan is known for it, so these are the default limits";
  return key.plan
    ? `On the plan ${key.plan}, ${PLAN_ORIGINS[key.planFrom]}`
    : "On the default limits, as at its last refusal";
}

function overrideCard() {
  let shown;
  const text = html("p", {});
  const unset = button("Remove", () => removeOverride(shown), { id: "remove-override" });
  const tools = [
    button("Set override", () => setOverride(shown, shown.override?.limits), {
      id: "set-override",
    }),
    unset,
    button("Block", () => block(shown), { id: "block", class: "danger" }),
  ];
  return {
    element: new Card({ id: "override", title: "Override", tools }, text).element,
    show(key) {
      shown = key;
      unset.hidden = !key.override;
      update(
        text,
        key.override ? overrideText(key.override) : "This key has no limits of its own.",
      );
    },
  };
}

const overrideText = ({ limits, expiresIn }) => [
  html("strong", {}, limits),
  expiresIn === null ? " until it is removed." : ` for ${duration(expiresIn)} more.`,
];
