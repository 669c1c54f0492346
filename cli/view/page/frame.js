// A frame is the columns of some channels over some samples. This fetches one, and measures it.

import {getArray} from './api.js';
import {channelList} from './text.js';

const MOST_CELLS = 2 ** 22;  // the server's limit
const WAIT_MILLISECONDS = 200;
const MEASURED_COLUMNS = 128;

/**
 * @typedef {object} Wish
 * @property {import('./api.js').Info} info
 * @property {number[]} channels
 * @property {number} first
 * @property {number} count
 * @property {number} width
 *
 * @typedef {object} Row
 * @property {number} channel
 * @property {string} name
 * @property {string} unit
 * @property {boolean} isDigital
 * @property {import('./api.js').Values} pairs
 * @property {number} middle
 * @property {number} peak how far from the middle its finite values go
 * @property {number} extent and how far they mostly do
 */

/**
 * @param {number[]} values which get sorted
 * @param {number} share
 */
export function quantile(values, share) {
  return values.sort((a, b) => a - b)[Math.floor(share * values.length)] ?? 0;
}

/**
 * The least and the greatest finite value; null if there is none.
 * @param {import('./api.js').Values} pairs
 */
function limitsOf(pairs) {
  let [least, most] = [Infinity, -Infinity];
  for (let i = 0; i < pairs.length; i++) {
    if (pairs[i] < least && pairs[i] > -Infinity) least = pairs[i];
    if (pairs[i] > most && pairs[i] < Infinity) most = pairs[i];
  }
  return least <= most ? {least, most} : null;
}

/**
 * @param {import('./api.js').Values} pairs
 * @param {boolean} isDigital
 */
function measure(pairs, isDigital) {
  const {least, most} = limitsOf(pairs) ?? {least: 0, most: 0};
  const step = 2 * Math.ceil(pairs.length / 2 / MEASURED_COLUMNS);
  const lows = [];
  const highs = [];
  for (let i = 0; i < pairs.length && !isDigital; i += step) {
    if (!Number.isFinite(pairs[i] + pairs[i + 1])) continue;
    lows.push(pairs[i]);
    highs.push(pairs[i + 1]);
  }
  if (lows.length === 0) {
    lows.push(least);
    highs.push(most);
  }
  const middle = (quantile(lows, 0.5) + quantile(highs, 0.5)) / 2;
  const peak = Math.max(most - middle, middle - least);
  const extent = Math.max(quantile(highs, 0.97) - middle, middle - quantile(lows, 0.03));
  // A row that is flat but for rare events is measured by those.
  return {middle, peak, extent: extent || peak};
}

export class Frame {
  /**
   * @param {Wish} wish
   * @param {{rows: number, columns: number, finished: number, values: import('./api.js').Values}}
   *     reply
   */
  constructor(wish, {rows, columns, finished, values}) {
    this.wish = wish;
    this.columns = columns;
    this.finished = finished;
    this.values = values;
    const parts = rows > wish.channels.length ? [' re', ' im'] : [''];
    /** @type {Row[]} */
    this.rows = wish.channels.flatMap((channel, i) => parts.map((part, p) => {
      const {name, unit, kind} = wish.info.channels[channel];
      const start = 2 * columns * (i * parts.length + p);
      const pairs = values.subarray(start, start + 2 * columns);
      const isDigital = kind === 'digital';
      return {channel, name: name + part, unit, isDigital, pairs, ...measure(pairs, isDigital)};
    }));
  }

  get isFinal() {
    return this.finished === this.columns;
  }

  get isSamples() {
    return this.columns === this.wish.count;
  }

  get rate() {
    return this.wish.info.sample_rate ?? 1;
  }

  /**
   * Where a column begins. A sample lies in the middle of its own.
   * @param {number} column
   */
  timeOf(column) {
    return (this.wish.first - 0.5 + column * this.wish.count / this.columns) / this.rate;
  }

  /** @param {number} time */
  columnAt(time) {
    return (time * this.rate + 0.5 - this.wish.first) * this.columns / this.wish.count;
  }
}

/**
 * Yields better and better frames, until one is final.
 * @param {Wish} wish
 * @param {AbortSignal} signal
 * @param {number} wait with 0, the one frame is what the pyramid has
 */
export async function* fetchFrames(wish, signal, wait = WAIT_MILLISECONDS) {
  const {info, channels, first, count} = wish;
  const rows = channels.length * (info.dtype.startsWith('complex') ? 2 : 1);
  const width = Math.max(Math.min(wish.width, Math.floor(MOST_CELLS / rows)), 1);
  const fixed = {stages: info.stages, channels: channelList(channels), first, count, width, wait};
  /** @type {Frame | null} */
  let last = null;
  do {
    /** @type {number} */
    const column = last?.finished ?? 0;
    const reply = await getArray('view', {...fixed, column}, signal);
    last?.rows.forEach(
        (row, i) => reply.values.set(row.pairs.subarray(0, 2 * column), 2 * i * reply.columns));
    last = new Frame(wish, reply);
    yield last;
  } while (!last.isFinal && wait > 0);
}
