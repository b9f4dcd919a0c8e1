import { html, update } from "../lib/dom.js";
import { moment } from "../lib/format.js";

/** A titled box whose content is loading, current, or marked as old. */
export class Card {
  #notice = html("p", { class: "notice warn", role: "status" });
  #caption = html("p", { class: "caption" });
  #updatedAt = null;
  #failed = false;

  /**
   * @param {object} options
   * @param {string} options.id
   * @param {string} [options.title] without one, the content stands on the page unframed
   * @param {string} [options.caption]
   * @param {import("../lib/dom.js").Content} [options.tools] controls beside the title
   * @param {...import("../lib/dom.js").Content} content
   */
  constructor({ id, title, caption, tools }, ...content) {
    const heading = html("div", {}, html("h2", {}, title), this.#caption);
    this.element = html(
      "section",
      { id, class: title ? "card" : "unframed", "aria-label": title, tabindex: -1 },
      title && html("header", {}, heading, tools && html("div", { class: "tools" }, tools)),
      this.#notice,
      html("div", { class: "skeleton" }, html("span", { class: "unseen" }, "Loading…")),
      html("div", { class: "content" }, content),
    );
    this.setCaption(caption);
  }

  setCaption(...content) {
    update(this.#caption, content);
  }

  markLoading() {
    this.#enter("loading");
  }

  /** The content is about to be replaced. It stays until then, and with it the focus and the layout. */
  markReloading() {
    this.#enter(this.#updatedAt ? "reloading" : "loading");
    this.#updatedAt = null;
  }

  markCurrent() {
    this.#updatedAt = Date.now();
    this.#enter("current");
  }

  markLate() {
    if (!this.#failed) this.markStale("The gateway is slow to answer.");
  }

  /** What was last shown stays, with its time. */
  markStale(reason) {
    if (this.#updatedAt) this.#enter("stale", `${reason} As of ${moment(this.#updatedAt)}:`);
    else this.#enter("unknown", reason);
  }

  #enter(state, notice) {
    this.#failed = Boolean(notice);
    this.element.dataset.state = state;
    this.element.ariaBusy = state.endsWith("loading");
    update(this.#notice, notice);
  }
}
