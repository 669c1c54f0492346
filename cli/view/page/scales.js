// How large each row is drawn. Rows of one unit share a scale, and the gain moves all of those.

import {quantile} from './frame.js';

/** @typedef {import('./frame.js').Row} Row */

// Room for spikes, which the usual extent leaves out.
const HEADROOM = 1.3;

// So few rows have no neighbours to reach into, and what passes their edges is cut off. They are
// fitted to their peaks, unless a glitch would flatten all else.
const FEW_ROWS = 4;
const PEAK_HEADROOM = 1.05;
const GLITCH = 10;

/**
 * @param {Row[]} rows none of them constant
 * @param {boolean} showsPeaks
 */
function scaleFor(rows, showsPeaks) {
  const usual = HEADROOM * quantile(rows.map(row => row.extent), 0.6);
  const peak = PEAK_HEADROOM * rows.reduce((most, row) => Math.max(most, row.peak), 0);
  return showsPeaks ? Math.min(peak, GLITCH * usual) : usual;
}

export class Scales {
  /** @type {Map<string, number>} */
  #fitted = new Map();
  #stages = '';
  #main = 1;

  /**
   * Gives a view that has no scale that of the first unit, if that is fitted to its stages.
   * @param {import('./view.js').View} view
   */
  settle(view) {
    if (this.#fitted.size > 0 && this.#stages === view.info.stages) view.scale ??= this.#main;
  }

  /**
   * Fits the units that it has not seen, or all of them if the view has no scale.
   * @param {import('./frame.js').Frame} frame
   * @param {import('./view.js').View} view
   */
  fit(frame, view) {
    const {stages} = frame.wish.info;
    if (stages !== view.info.stages) return;
    if (view.scale === null || stages !== this.#stages) this.#fitted.clear();
    this.#stages = stages;
    const rows = frame.rows.filter(row => !row.isDigital && row.peak > 0);
    for (const unit of new Set(rows.map(row => row.unit))) {
      if (this.#fitted.has(unit)) continue;
      const scale = scaleFor(rows.filter(row => row.unit === unit), frame.rows.length <= FEW_ROWS);
      if (this.#fitted.size === 0) this.#main = scale;
      this.#fitted.set(unit, scale);
    }
    if (frame.isFinal) this.settle(view);
  }

  /**
   * The value that fills half of the row.
   * @param {Row} row
   * @param {import('./view.js').View} view
   */
  of(row, view) {
    if (row.isDigital) return 1.4 * row.peak || 1;
    return (this.#fitted.get(row.unit) ?? 1) * (view.scale ?? this.#main) / this.#main;
  }
}
