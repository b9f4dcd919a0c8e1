const LATE_MS = 2_000;

/**
 * @template T
 * @typedef {object} Task
 * @property {number} pauseMs from an answer to the next call
 * @property {() => Promise<T>} load
 * @property {(answer: T) => void} show
 * @property {(error: Error) => void} fail
 * @property {() => void} late called when a call has gone unanswered for 2 s
 */

/** Loads something again and again: one call at a time, and none while the tab is hidden. */
export class Poller {
  #task;
  #signal;
  #timer;
  #due = 0;
  #busy = false;
  #outdated = false;

  /**
   * Starts at once.
   *
   * @param {Task<any>} task
   * @param {AbortSignal} signal stops it
   */
  constructor(task, signal) {
    this.#task = task;
    this.#signal = signal;
    document.addEventListener("visibilitychange", () => this.#schedule(), { signal });
    signal.addEventListener("abort", () => this.refresh());
    this.#schedule();
  }

  /** Loads again now. An answer that is on its way is dropped. */
  refresh() {
    this.#outdated = true;
    this.#due = 0;
    this.#schedule();
  }

  #schedule() {
    clearTimeout(this.#timer);
    if (!this.#signal.aborted && !this.#busy && !document.hidden) {
      this.#timer = setTimeout(() => this.#poll(), this.#due - performance.now());
    }
  }

  async #poll() {
    this.#busy = true;
    this.#outdated = false;
    const lateness = setTimeout(() => this.#signal.aborted || this.#task.late(), LATE_MS);
    const [result] = await Promise.allSettled([Promise.resolve().then(this.#task.load)]);
    clearTimeout(lateness);
    this.#busy = false;
    this.#due = this.#outdated ? 0 : performance.now() + this.#task.pauseMs;
    this.#schedule();
    if (this.#outdated) return;
    if (result.status === "fulfilled") this.#task.show(result.value);
    else this.#task.fail(result.reason);
  }
}
