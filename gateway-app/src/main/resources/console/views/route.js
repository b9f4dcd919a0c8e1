// One route: what it matches, its filters in order, and its traffic.

import { html, update } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { readCatalog } from "../parts/catalog.js";
import { limitText } from "../parts/counts.js";
import { rangePicker, trafficCard } from "../parts/traffic.js";
import { Card } from "../ui/card.js";
import { badge, code, empty, facts, heading, link } from "../ui/cells.js";

export function routeView(page) {
  const { id } = page.parameters;
  const settings = html("div", { class: "stack" });
  const card = new Card({ id: "route", title: "Configuration" }, settings);
  const traffic = trafficCard(page, id);
  page.watch([card], {
    pauseMs: 10_000,
    load: readCatalog,
    show({ routes }) {
      const route = routes.find((candidate) => candidate.id === id);
      update(settings, route ? settingsOf(route) : empty("This gateway has no such route"));
    },
  });
  return [
    heading({
      parent: link("routes", {}, "Routes"),
      title: id,
      tools: rangePicker(page, traffic.reload),
    }),
    card.element,
    traffic.element,
  ];
}

const settingsOf = ({ predicates, upstream, filters }) => [
  facts([
    [
      "Matches",
      predicates.length ? predicates.map((text) => html("div", {}, code(text))) : "every request",
    ],
    ["Upstream", upstream && code(upstream)],
  ]),
  html("ol", { class: "filters", "aria-label": "Filters" }, filters.map(filterOf)),
];

const filterOf = ({ filter, name, key, max, rateLimit, conditional }) =>
  html(
    "li",
    {},
    html("strong", {}, filter, rateLimit?.shadow && [" ", badge("muted", "shadow")]),
    facts([
      ["Name", name && link("keys", { name }, name)],
      ["Key", key && code(key)],
      ["Acts on", conditional && ["requests that match its ", code("when")]],
      ["At once", max !== null && count(max)],
      ...(rateLimit ? rateLimitFacts(rateLimit) : []),
    ]),
  );

function rateLimitFacts({ limits, plans, label, cost, unit, waitMillis }) {
  const lines = (texts) => texts.map((limit) => html("div", {}, limitText(limit, unit)));
  return [
    ["Label", label],
    ["Cost", cost !== "1" && code(cost)],
    ["Waits", waitMillis > 0 && `up to ${waitMillis / 1000} s`],
    ["Limits", lines(limits)],
    ...Object.entries(plans).map(([plan, texts]) => [`Plan ${plan}`, lines(texts)]),
  ];
}
