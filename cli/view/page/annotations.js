// Annotations and gaps: lines and tints across the picture, and labels in a band above it.

import {getAnnotations} from './api.js';
import {duration} from './text.js';

/**
 * @typedef {import('./api.js').Annotation} Annotation
 * @typedef {import('./api.js').Annotations} Reply
 * @typedef {import('./canvas.js').Canvas} Canvas
 * @typedef {import('./canvas.js').Colour} Colour
 * @typedef {import('./plot.js').Layout} Layout
 * @typedef {{info: import('./api.js').Info, first: number, count: number}} Wish
 */

const MOST_ROWS = 2;
const ROW_HEIGHT = 14;
const FOOT_HEIGHT = 6;  // below the labels, for ticks and for the bars of durations
const WIDEST_LABEL = 220;
const LEAST_SPACING = 8;  // with fewer pixels for each, annotations stay in their band
const POINTED_PIXELS = 4;
const MOST_POINTED = 3;
const LEAD = 0.25;  // how far across the view a jump puts an annotation

/** @type {Colour[]} */
const COLOURS = ['note-1', 'note-2', 'note-3', 'note-4', 'note-5', 'note-6'];

/**
 * A gap takes no room on the axis.
 * @param {Annotation} one
 */
function endOf({onset, duration, text}) {
  return text === null ? onset : onset + duration;
}

/** @param {Annotation} one */
function labelOf(one) {
  const kind = one.duration < 0 ? 'overlap' : 'gap';
  return one.text?.slice(0, 1000) ?? `${kind} of ${duration(Math.abs(one.duration))}`;
}

/**
 * @param {Wish} wish
 * @param {AbortSignal} signal
 */
export async function* fetchAnnotations({info, first, count}, signal) {
  yield await getAnnotations({stages: info.stages, first, count}, signal);
}

export class Annotations {
  /** @type {Reply} the whole recording's, which are thinned out if there are very many */
  all = {total: 0, annotations: []};
  /** @type {Annotation[] | null} those of a recent view, in that case */
  near = null;
  /** @type {Map<string, Colour>} */
  #colours = new Map();

  /** @param {import('./view.js').View} view */
  constructor(view) {
    this.view = view;
  }

  get isShown() {
    return this.view.hasAnnotations && this.all.total > 0;
  }

  /** @returns {Wish | null} */
  get wish() {
    const isThinned = this.all.annotations.length < this.all.total;
    return this.isShown && isThinned ? {info: this.view.info, ...this.view.samples} : null;
  }

  /** In CSS pixels. */
  get bandHeight() {
    return this.isShown ? this.#rows * ROW_HEIGHT + FOOT_HEIGHT : 0;
  }

  get #rows() {
    return Math.min(this.all.total, MOST_ROWS);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #within(from, to) {
    const list = this.isShown ? this.near ?? this.all.annotations : [];
    return list.filter(one => one.onset <= to && endOf(one) >= from);
  }

  /**
   * Equal texts get one colour, for as long as the page is open.
   * @param {Annotation} one
   * @returns {Colour}
   */
  #colourOf({text}) {
    if (text === null) return 'alarm';
    const colour = this.#colours.get(text) ?? COLOURS[this.#colours.size % COLOURS.length];
    this.#colours.set(text, colour);
    return colour;
  }

  /**
   * Those in view, each with its pixels.
   * @param {Layout} layout
   */
  #placed(layout) {
    const {left, width} = layout.area;
    const xOf = (/** @type {number} */ time) =>
        Math.round(Math.min(Math.max(layout.xOf(time), left), left + width - 1));
    return this.#within(this.view.from, this.view.to).map(one => {
      const [start, end] = [xOf(one.onset), xOf(endOf(one))];
      const begins = one.onset >= this.view.from;
      return {one, left: start, width: end - start, colour: this.#colourOf(one), begins};
    });
  }

  /**
   * Goes over the picture. A heat map gets no tints, which would change its colours.
   * @param {Canvas} canvas
   * @param {Layout} layout
   */
  draw(canvas, layout) {
    const {area} = layout;
    const placed = this.#placed(layout);
    const most = area.width / canvas.px(LEAST_SPACING);
    const gaps = placed.filter(({one}) => one.text === null);
    const across = [placed, gaps].find(list => list.length <= most) ?? [];
    for (const {one, left, width, colour, begins} of across) {
      if (!this.view.isHeat) canvas.fill({...area, left, width}, colour, 0.09);
      if (begins) canvas.fill({...area, left, width: canvas.px(one.text === null ? 2 : 1)}, colour);
    }
    const [foot, bar] = [canvas.px(FOOT_HEIGHT), canvas.px(3)];
    const taken = Array(this.#rows).fill(0);
    const given = new Set();  // in a crowd, a text that repeats would take the room of rare ones
    for (const {one, left, width, colour, begins} of placed) {
      canvas.fill({left, top: area.top - bar, width, height: bar}, colour);
      if (begins)
        canvas.fill({left, top: area.top - foot, width: canvas.px(1), height: foot}, colour);
      // Labels step down, so that no label's line runs through an earlier one.
      let row = taken.length;
      while (row > 0 && taken[row - 1] <= left) row--;
      if (row === taken.length || (across !== placed && given.has(one.text))) continue;
      given.add(one.text);
      const height = foot + (taken.length - row) * canvas.px(ROW_HEIGHT);
      const room = Math.min(canvas.px(WIDEST_LABEL), canvas.width - left - canvas.px(8));
      const label = canvas.shortened(labelOf(one), room);
      canvas.fill({left, top: area.top - height, width: canvas.px(1), height}, colour);
      canvas.write(label, left + canvas.px(4), area.top - height + canvas.px(7), 'left', colour);
      taken[row] = left + canvas.pen.measureText(label).width + canvas.px(8);
    }
  }

  /**
   * Ticks along the top of the strip that shows the whole recording.
   * @param {Canvas} canvas
   */
  drawOnStrip(canvas) {
    const xOf = (/** @type {number} */ time) => time / this.view.end * canvas.width;
    for (const one of this.isShown ? this.all.annotations : []) {
      const [left, colour] = [xOf(one.onset), this.#colourOf(one)];
      canvas.fill({left, top: 0, width: xOf(endOf(one)) - left, height: canvas.px(2)}, colour);
      canvas.fill({left, top: 0, width: canvas.px(1), height: canvas.px(6)}, colour);
    }
  }

  /**
   * The texts of those at a time, latest first.
   * @param {number} time
   * @param {number} pixel the seconds in one
   */
  textsAt(time, pixel) {
    const reach = POINTED_PIXELS * pixel;
    const texts = this.#within(time - reach, time + reach).reverse().map(labelOf);
    return [...new Set(texts)].slice(0, MOST_POINTED);
  }

  /**
   * Pans to the next annotation that would move the view, or to the one before.
   * @param {1 | -1} direction
   */
  jump(direction) {
    const {view} = this;
    const here = view.from + LEAD * view.span;
    const distances = [...this.all.annotations, ...this.near ?? []]
                          .map(one => direction * (one.onset - here))
                          .filter(distance => distance > 1e-3 * view.span);
    if (distances.length > 0) view.pan(direction * distances.reduce((a, b) => Math.min(a, b)));
  }
}
