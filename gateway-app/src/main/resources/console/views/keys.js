// Looks a key up, and ranks the keys.

import { html } from "../lib/dom.js";
import { lookupCard } from "../parts/lookup.js";
import { PERIODS, busiestCard, refusedCard } from "../parts/rankings.js";
import { heading } from "../ui/cells.js";
import { segments } from "../ui/controls.js";

export function keysView(page) {
  const options = { period: () => page.choice("period", PERIODS), brief: 10 };
  const rankings = [refusedCard(page, options), busiestCard(page, options)];
  const tools = segments({
    name: "period",
    label: "Period",
    options: Object.entries(PERIODS),
    value: options.period(),
    choose(period) {
      page.set({ period });
      rankings.forEach(({ reload }) => reload());
    },
  });
  return [
    heading({
      title: "Keys",
      summary: "The users, addresses and other values that filters count by",
      tools,
    }),
    lookupCard(page),
    html(
      "div",
      { class: "pair" },
      rankings.map(({ element }) => element),
    ),
  ];
}
