import { html, update } from "../lib/dom.js";
import { count } from "../lib/format.js";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: any) => import("../lib/dom.js").Content} cell
 * @property {"number" | "text" | "share" | "actions"} [kind] how it is laid out
 */

/** A live table that changes in place. In a narrow space, each row becomes a block of labelled values. */
export class Table {
  #options;
  #body = html("tbody", {});
  #table;
  #whenEmpty = html("div", {});
  #more = html("button", { class: "quiet more", onclick: () => this.#toggle() });
  #items = [];
  #rows = new Map();
  #expanded = false;

  /**
   * @param {object} options
   * @param {Column[]} options.columns
   * @param {(item: any, index: number) => unknown} options.identify what tells an item from the others
   * @param {Record<string, (item: any) => void>} [options.actions] handlers for each `rowButton`
   * @param {number} [options.brief] how many rows are shown until the user asks for all
   */
  constructor(options) {
    this.#options = { brief: Infinity, ...options };
    const titles = options.columns.map(({ title, kind }) =>
      html("th", { scope: "col", class: kind }, html("span", {}, title)),
    );
    this.#table = html("table", {}, html("thead", {}, html("tr", {}, titles)), this.#body);
    this.element = html("div", { class: "table" }, this.#table, this.#whenEmpty, this.#more);
  }

  show(items, whenEmpty) {
    this.#items = items;
    update(this.#whenEmpty, items.length === 0 && whenEmpty);
    this.#render();
  }

  #toggle() {
    this.#expanded = !this.#expanded;
    this.#render();
  }

  #render() {
    const { brief, identify } = this.#options;
    const shown = this.#expanded ? this.#items : this.#items.slice(0, brief);
    const ids = shown.map(identify);
    this.#rows = new Map(ids.map((id, i) => [id, this.#fill(this.#rows.get(id), shown[i])]));
    this.#arrange([...this.#rows.values()].map((row) => row.element));
    this.#table.hidden = shown.length === 0;
    this.#more.hidden = this.#items.length <= brief;
    update(this.#more, this.#expanded ? "Show fewer" : `Show all ${count(this.#items.length)}`);
  }

  #fill(row = this.#newRow(), item) {
    row.item = item;
    this.#options.columns.forEach(({ cell }, i) => update(row.element.cells[i], cell(item)));
    return row;
  }

  #newRow() {
    const { columns, actions } = this.#options;
    const cells = columns.map(({ title, kind }) =>
      html("td", { class: kind, "data-title": title }),
    );
    const row = { element: html("tr", {}, cells) };
    row.element.addEventListener("click", ({ target }) => {
      const action = target.closest("[data-action]")?.dataset.action;
      if (action) actions[action](row.item);
    });
    return row;
  }

  /** An element that is moved loses the focus, so the other rows move around the one that has it. */
  #arrange(rows) {
    const present = [...this.#body.rows];
    if (rows.length === present.length && rows.every((row, i) => row === present[i])) return;
    const focused = present.find((row) => row.contains(document.activeElement));
    const at = rows.indexOf(focused);
    if (at < 0) {
      this.#body.replaceChildren(...rows);
      if (focused) this.element.closest("section").focus({ preventScroll: true });
    } else {
      present.filter((row) => row !== focused).forEach((row) => row.remove());
      focused.before(...rows.slice(0, at));
      focused.after(...rows.slice(at + 1));
    }
  }
}
