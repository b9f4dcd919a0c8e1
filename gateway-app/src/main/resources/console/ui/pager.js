import { html } from "../lib/dom.js";
import { button } from "./controls.js";

/** Previous and Next for a list that the API gives in pages, each of which names the next. */
export class Pager {
  #cursors = [];
  #next = null;
  #back;
  #forward;

  /** @param {() => void} turned called when `after` has changed */
  constructor(turned) {
    const turn = (cursors) => {
      this.#cursors = cursors;
      turned();
    };
    this.#back = button("Previous", () => turn(this.#cursors.slice(0, -1)));
    this.#forward = button("Next", () => turn([...this.#cursors, this.#next]));
    this.element = html("div", { class: "pager" }, this.#back, this.#forward);
  }

  /** The cursor of the current page. */
  get after() {
    return this.#cursors.at(-1);
  }

  rewind() {
    this.#cursors = [];
  }

  show(next) {
    this.#next = next;
    this.#back.disabled = this.#cursors.length === 0;
    this.#forward.disabled = next === null;
    this.element.hidden = this.#back.disabled && this.#forward.disabled;
  }
}
