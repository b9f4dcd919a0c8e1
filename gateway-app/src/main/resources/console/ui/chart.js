import { html, svg, update } from "../lib/dom.js";
import { compact, count } from "../lib/format.js";

/**
 * @typedef {object} Series
 * @property {string} member where a column's `values` hold it
 * @property {string} label
 * @property {string} colour a class of charts.css
 *
 * @typedef {object} Column
 * @property {string} label such as "09:41 UTC"; it also identifies the column
 * @property {string} [tick] its label on the horizontal axis, if it has one
 * @property {Record<string, number> | null} values null where there is no data, which is not zero
 * @property {boolean} [partial] whether its period is still running
 * @property {boolean} [future] whether it is too early for its values
 */

const GRID_STEPS = 4;
const MAX_SPACED_COLUMNS = 100;

/** Stacked columns over time. The pointer or the arrow keys pick a column, whose values are shown. */
export class Chart {
  #legend = html("figcaption", {});
  #yAxis = html("div", { class: "y-axis", "aria-hidden": true });
  #xAxis = html("div", { class: "x-axis", "aria-hidden": true });
  #drawing = html("div", { class: "drawing" });
  #cursor = html("div", { class: "cursor" });
  #tooltip = html("div", { class: "tooltip", role: "status" });
  #plot = html(
    "div",
    {
      class: "plot",
      tabindex: 0,
      role: "application",
      onpointermove: (event) => this.#pickAt(event),
      onpointerdown: (event) => this.#pickAt(event),
      onpointerleave: ({ pointerType }) => pointerType === "touch" || this.#pick(null),
      onfocus: () => this.#pick(this.#picked ?? this.#columns.findLast(({ future }) => !future)),
      onblur: () => this.#pick(null),
      onkeydown: (event) => this.#pickByKey(event),
    },
    this.#drawing,
    this.#cursor,
    this.#tooltip,
  );
  #series = [];
  #columns = [];
  #picked = null;

  element = html("figure", { class: "chart" }, this.#legend, this.#yAxis, this.#plot, this.#xAxis);

  /** @param {"tall" | "short"} height */
  constructor(height = "tall") {
    this.element.classList.add(height);
  }

  /**
   * @param {object} data
   * @param {string} data.unit of the vertical axis, such as "Requests a minute"
   * @param {Series[]} data.series from the bottom up
   * @param {Column[]} data.columns of equal periods, oldest first
   */
  show({ unit, series, columns }) {
    this.#series = series;
    this.#columns = columns;
    const heights = columns.map(({ values }) =>
      series.reduce((height, { member }) => height + (values?.[member] ?? 0), 0),
    );
    const step = gridStep(Math.max(...heights));
    const levels = Array.from({ length: GRID_STEPS + 1 }, (_, i) => step * (GRID_STEPS - i));
    const entries = columns.some(isGap) ? [...series, { colour: "gap", label: "No data" }] : series;

    this.#plot.ariaLabel = `${unit}. The arrow keys read out each period.`;
    update(this.#legend, html("span", { class: "unit" }, unit), entries.map(legendEntry));
    update(
      this.#yAxis,
      levels.map((level) => html("span", {}, compact(level))),
    );
    update(this.#xAxis, ticks(columns));
    update(this.#drawing, gaps(columns), bars(series, columns, levels[0]));
    this.#pick(columns.find(({ label }) => label === this.#picked?.label));
  }

  #pickAt({ clientX }) {
    const { left, width } = this.#plot.getBoundingClientRect();
    this.#pickIndex(Math.floor((this.#columns.length * (clientX - left)) / width));
  }

  #pickByKey(event) {
    const { length } = this.#columns;
    const at = this.#picked ? this.#columns.indexOf(this.#picked) : length;
    const leap = Math.ceil(length / 12);
    const targets = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      PageUp: at - leap,
      PageDown: at + leap,
      Home: 0,
      End: length - 1,
    };
    if (event.key === "Escape") this.#pick(null);
    if (event.key in targets) {
      event.preventDefault();
      this.#pickIndex(targets[event.key]);
    }
  }

  #pickIndex(index) {
    this.#pick(this.#columns[Math.max(0, Math.min(index, this.#columns.length - 1))]);
  }

  #pick(column) {
    this.#picked = column;
    this.#cursor.hidden = !column;
    update(this.#tooltip, column && readingOf(column, this.#series));
    if (!column) return;
    const { length } = this.#columns;
    const index = this.#columns.indexOf(column);
    Object.assign(this.#cursor.style, { left: share(index, length), width: share(1, length) });
    // On the side that has more room, so that it hides neither its column nor itself.
    Object.assign(
      this.#tooltip.style,
      index < length / 2
        ? { left: share(index + 1, length), right: "" }
        : { left: "", right: share(length - index, length) },
    );
  }
}

const share = (part, all) => `${((100 * part) / all).toFixed(3)}%`;

const isGap = ({ values, future }) => !values && !future;

const legendEntry = ({ colour, label }) => html("span", { class: `swatch ${colour}` }, label);

/** The least round, whole distance between grid lines with which the peak fits. */
function gridStep(peak) {
  const least = Math.max(1, peak / GRID_STEPS);
  const magnitude = 10 ** Math.floor(Math.log10(least));
  return [1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10]
    .map((factor) => factor * magnitude)
    .find((step) => step >= least && Number.isInteger(step));
}

const ticks = (columns) =>
  columns.map(
    ({ tick }, i) =>
      tick && html("span", { style: { left: share(i + 0.5, columns.length) } }, tick),
  );

/** A hatched stretch for each run of columns without data. */
function gaps(columns) {
  const runs = [];
  columns.forEach((column, i) => {
    if (!isGap(column)) return;
    if (runs.at(-1)?.end === i) runs.at(-1).end++;
    else runs.push({ start: i, end: i + 1 });
  });
  return runs.map(({ start, end }) =>
    html("div", {
      class: "gap",
      style: { left: share(start, columns.length), width: share(end - start, columns.length) },
    }),
  );
}

/** One path for each series, in a space that is a unit wide for each column and 100 high. */
function bars(series, columns, ceiling) {
  const dense = columns.length > MAX_SPACED_COLUMNS;
  const inset = dense ? 0 : 0.12;
  const outlines = new Map();
  columns.forEach(({ values, partial }, i) => {
    let base = 100;
    for (const { member, colour } of series.filter(({ member }) => values?.[member] > 0)) {
      // One refusal among a million requests must still be visible.
      const top = base - Math.max(0.5, (100 * values[member]) / ceiling);
      const outline = `M${i + inset} ${base.toFixed(2)}V${top.toFixed(2)}H${i + 1 - inset}V${base.toFixed(2)}Z`;
      const style = partial ? `${colour} partial` : colour;
      outlines.set(style, (outlines.get(style) ?? "") + outline);
      base = top;
    }
  });
  return svg(
    "svg",
    {
      class: dense && "dense",
      viewBox: `0 0 ${columns.length} 100`,
      preserveAspectRatio: "none",
      "aria-hidden": true,
    },
    [...outlines].map(([style, d]) => svg("path", { class: style, d })),
  );
}

function readingOf({ label, values, partial, future }, series) {
  const line = (one) => html("p", {}, legendEntry(one), html("b", {}, count(values[one.member])));
  return [
    html("strong", {}, label, partial && values && ", so far"),
    values ? series.map(line) : html("p", { class: "muted" }, future ? "Not yet" : "No data"),
  ];
}
