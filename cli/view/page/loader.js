// Keeps one job running for the newest of a changing wish.

import {explain} from './api.js';

// A job that is younger may give its first result, or a drag would never get to see one.
const GRACE_MILLISECONDS = 120;

/**
 * The same for wishes that have the same result.
 * @param {{info: import('./api.js').Info}} wish
 */
export function keyOf({info, ...rest}) {
  return JSON.stringify([info.stages, rest]);
}

/** @template Wish, Result */
export class Loader {
  #key = '';
  #started = 0;
  #timer = 0;
  /** @type {AbortController | null} */
  #running = null;
  /** @type {Wish | null} */
  #next = null;
  /** Why the last job failed, until another one succeeds. */
  trouble = '';

  /**
   * @param {(wish: Wish, signal: AbortSignal) => AsyncIterable<Result>} job
   * @param {(result: Result) => void} onResult
   * @param {() => void} onEnd
   */
  constructor(job, onResult, onEnd) {
    this.job = job;
    this.onResult = onResult;
    this.onEnd = onEnd;
  }

  get isBusy() {
    return this.#running !== null;
  }

  /**
   * @param {Wish | null} wish null only cancels
   * @param {string} key
   */
  want(wish, key) {
    if (key === this.#key) return;
    this.#key = key;
    this.#next = wish;
    const grace = this.#started + GRACE_MILLISECONDS - performance.now();
    clearTimeout(this.#timer);
    if (this.#running && wish && grace > 0)
      this.#timer = setTimeout(() => this.#startNext(), grace);
    else
      this.#startNext();
  }

  /** Lets a wish that failed be made again. */
  forgive() {
    if (this.trouble) this.#key = this.trouble = '';
  }

  async #startNext() {
    const wish = this.#next;
    clearTimeout(this.#timer);
    this.#running?.abort();  // which hangs up, and so stops the server's work
    const own = this.#running = wish && new AbortController();
    this.#next = null;
    this.#started = performance.now();
    if (!wish) this.trouble = '';
    if (!wish || !own) return;
    try {
      for await (const result of this.job(wish, own.signal)) {
        if (own.signal.aborted) return;
        this.trouble = '';
        this.onResult(result);
        if (this.#next) break;
      }
    } catch (error) {
      this.trouble = explain(error) ?? this.trouble;
    }
    if (own.signal.aborted) return;
    this.#running = null;
    if (this.#next)
      this.#startNext();
    else
      this.onEnd();
  }
}
