import { find, html, update } from "./dom.js";
import { count } from "./format.js";

/** A live table that changes in place, with its loading, empty and failed states. */
export class Table {
  #panel;
  #options;
  #body = html("tbody", {});
  #frame;
  #note = html("p", { class: "note" });
  #failure = html("p", { class: "failure" });
  #more = html("button", { class: "quiet more" });
  #items = [];
  #rows = new Map();
  #expanded = false;

  /**
   * @param options.columns each has a `title`, a `cell(item)` that gives text or nodes, and may have a `style`
   * @param options.identify what tells an item from the others
   * @param options.actions handlers by the `data-action` of a button; `open` also takes a click on the row
   * @param options.brief how many rows are shown until the user asks for all
   */
  constructor(panel, options) {
    this.#panel = panel;
    this.#options = { actions: {}, brief: 5, ...options };
    const titles = options.columns.map(({ title, style = "" }) =>
      html("th", { scope: "col", class: style }, html("span", {}, title)),
    );
    const table = html("table", {}, html("thead", {}, html("tr", {}, ...titles)), this.#body);
    table.ariaLabel = find("h2, h3", panel).textContent;
    table.classList.toggle("opens", "open" in this.#options.actions);
    this.#frame = html("div", { class: "frame" }, table);
    this.#more.addEventListener("click", () => {
      this.#expanded = !this.#expanded;
      this.#render();
    });
    panel.tabIndex = -1;
    panel.append(this.#failure, this.#frame, this.#note, this.#more);
    this.clear();
  }

  clear() {
    this.show([], "Loading…");
  }

  show(items, whenEmpty = "") {
    this.#items = items;
    this.#panel.classList.remove("stale");
    update(this.#failure);
    update(this.#note, items.length ? "" : whenEmpty);
    this.#render();
  }

  /** The last rows stay, marked as old. */
  fail({ message }) {
    this.#panel.classList.add("stale");
    update(this.#failure, message, this.#items.length ? " These are the last known figures." : "");
    update(this.#note);
  }

  #render() {
    const { brief, identify } = this.#options;
    const shown = this.#expanded ? this.#items : this.#items.slice(0, brief);
    this.#rows = new Map(shown.map((item) => [identify(item), this.#rowOf(item)]));
    this.#arrange([...this.#rows.values()].map((row) => row.element));
    this.#frame.hidden = shown.length === 0;
    this.#more.hidden = this.#items.length <= brief;
    update(this.#more, this.#expanded ? "Show fewer" : `Show all ${count(this.#items.length)}`);
  }

  #rowOf(item) {
    const { columns, identify } = this.#options;
    const row = this.#rows.get(identify(item)) ?? this.#newRow();
    row.item = item;
    columns.forEach(({ cell }, i) => update(row.element.cells[i], ...[cell(item)].flat()));
    return row;
  }

  #newRow() {
    const { columns, actions } = this.#options;
    const cells = columns.map(({ style = "" }) => html("td", { class: style }));
    const row = { element: html("tr", {}, ...cells) };
    row.element.addEventListener("click", ({ target, detail }) => {
      const pressed = target.closest("button");
      const button = pressed ?? find("[data-action=open]", row.element);
      // The second half of a double click could land on the row that has moved up.
      if (!button || detail > 1 || (!pressed && !getSelection().isCollapsed)) return;
      button.focus();
      actions[button.dataset.action](row.item);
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
      if (focused) this.#panel.focus({ preventScroll: true });
    } else {
      present.filter((row) => row !== focused).forEach((row) => row.remove());
      focused.before(...rows.slice(0, at));
      focused.after(...rows.slice(at + 1));
    }
  }
}
