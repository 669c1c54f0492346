// How large each row is drawn. Rows of one unit share a scale, and the gain moves all of those.

import {quantile} from './frame.js';

/** @typedef {import('./frame.js').Row} Row */

// Room for spikes, which the usual extent leaves out.
const HEADROOM = 1.3;

export class Scales {
  /** @type {Map<string, number>} */
  #fitted = new Map();
  #stages = '';
  #main = 1;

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
    const rows = frame.rows.filter(row => !row.isDigital && row.extent > 0);
    for (const unit of new Set(rows.map(row => row.unit))) {
      if (this.#fitted.has(unit)) continue;
      const extents = rows.filter(row => row.unit === unit).map(row => row.extent);
      const scale = HEADROOM * quantile(extents, 0.6);
      if (this.#fitted.size === 0) this.#main = scale;
      this.#fitted.set(unit, scale);
    }
    if (frame.isFinal && this.#fitted.size > 0) view.scale ??= this.#main;
  }

  /**
   * The value that fills half of the row.
   * @param {Row} row
   * @param {import('./view.js').View} view
   */
  of(row, view) {
    if (row.isDigital) return 1.4 * row.extent || 1;
    return (this.#fitted.get(row.unit) ?? 1) * (view.scale ?? this.#main) / this.#main;
  }
}
