/** Loads something again and again: one call at a time, and none while the tab is hidden. */
export class Poller {
  #task;
  #timer;
  #due = 0;
  #running = false;
  #busy = false;
  #outdated = false;

  /** The task has `pause`, the milliseconds between calls, `load()`, `show(answer)` and `fail(error)`. */
  constructor(task) {
    this.#task = task;
    document.addEventListener("visibilitychange", () => this.#schedule());
  }

  start() {
    this.#running = true;
    this.refresh();
  }

  stop() {
    this.#running = false;
    this.refresh();
  }

  /** Loads at once if it is running. An answer that is on its way is dropped. */
  refresh() {
    this.#outdated = true;
    this.#due = 0;
    this.#schedule();
  }

  #schedule() {
    clearTimeout(this.#timer);
    if (this.#running && !this.#busy && !document.hidden) {
      this.#timer = setTimeout(() => this.#poll(), this.#due - performance.now());
    }
  }

  async #poll() {
    this.#busy = true;
    this.#outdated = false;
    const [result] = await Promise.allSettled([this.#task.load()]);
    this.#busy = false;
    this.#due = this.#outdated ? 0 : performance.now() + this.#task.pause;
    this.#schedule();
    if (this.#outdated) return;
    if (result.status === "fulfilled") this.#task.show(result.value);
    else this.#task.fail(result.reason);
  }
}
