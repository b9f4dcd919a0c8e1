// Draws the steps of the last minute: admitted requests, with refused ones stacked on them.

import { html, svg } from "./dom.js";
import { rate } from "./format.js";
import { WINDOW_MS, rates } from "./history.js";

export const sparkline = (steps, now) => plot(steps, now, ceilingOf(steps));

export function chart(steps, now) {
  const ceiling = ceilingOf(steps);
  const axis = (style, labels) =>
    html(
      "div",
      { class: style, "aria-hidden": true },
      ...labels.map((text) => html("span", {}, text)),
    );
  return [
    axis("y-axis", [ceiling, ceiling / 2, 0].map(rate)),
    plot(steps, now, ceiling, svg("path", { class: "grid", d: "M0 0H100M0 50H100" })),
    axis("x-axis", ["1 min ago", "30 s ago", "now"]),
  ];
}

/** A round figure that no step exceeds. */
function ceilingOf(steps) {
  const heights = steps.map((step) => rates([step])).map((each) => each.admitted + each.refused);
  const peak = Math.max(2, ...heights);
  const magnitude = 10 ** Math.floor(Math.log10(peak));
  return magnitude * [1, 2, 3, 4, 6, 8, 10].find((factor) => factor * magnitude >= peak);
}

function plot(steps, now, ceiling, ...backdrop) {
  const x = (time) => Math.max(0, 100 - (100 * (now - time)) / WINDOW_MS).toFixed(2);
  const y = (height) => (100 - (100 * height) / ceiling).toFixed(2);
  const outlines = { admitted: "", refused: "" };
  for (const step of steps) {
    const { admitted, refused } = rates([step]);
    const column = (low, high) => `M${x(step.from)} ${y(low)}V${y(high)}H${x(step.to)}V${y(low)}Z`;
    if (admitted) outlines.admitted += column(0, admitted);
    if (refused) outlines.refused += column(admitted, admitted + refused);
  }
  return svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
    ...backdrop,
    ...Object.entries(outlines).map(([style, d]) => svg("path", { class: style, d })),
  );
}
