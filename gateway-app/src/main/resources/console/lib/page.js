import { addressOf, currentAddress } from "./address.js";
import { api } from "./api.js";
import { Poller } from "./poller.js";

/** One visit to a view: the parameters of its address, and the polling that ends with it. */
export class Page {
  #lifetime = new AbortController();
  #view;

  /** @type {Record<string, string>} */
  parameters;

  constructor() {
    ({ view: this.#view, parameters: this.parameters } = currentAddress());
  }

  /** Records a choice in the address, so that a reload or a link keeps it. */
  set(changes) {
    Object.assign(this.parameters, changes);
    history.replaceState(null, "", addressOf(this.#view, this.parameters));
  }

  /** The parameter if it is one of the keys of `options`, or else `fallback`. */
  choice(name, options, fallback = Object.keys(options)[0]) {
    return Object.hasOwn(options, this.parameters[name]) ? this.parameters[name] : fallback;
  }

  /**
   * Keeps cards up to date, also after each write, and has them say when they are not.
   *
   * @param {import("../ui/card.js").Card[]} cards
   * @param {Pick<import("./poller.js").Task<any>, "pauseMs" | "load" | "show">} task
   * @returns {() => void} loads again; call it when `load` would ask for something else
   */
  watch(cards, task) {
    const { signal } = this.#lifetime;
    const poller = new Poller(
      {
        get pauseMs() {
          return task.pauseMs;
        },
        load: task.load,
        show(answer) {
          task.show(answer);
          cards.forEach((card) => card.markCurrent());
        },
        fail: ({ message }) => cards.forEach((card) => card.markStale(message)),
        late: () => cards.forEach((card) => card.markLate()),
      },
      signal,
    );
    api.addEventListener("changed", () => poller.refresh(), { signal });
    cards.forEach((card) => card.markLoading());
    return () => {
      cards.forEach((card) => card.markReloading());
      poller.refresh();
    };
  }

  close() {
    this.#lifetime.abort();
  }
}
