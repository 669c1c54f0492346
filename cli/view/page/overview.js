// The strip that shows the whole recording, and where the view lies in it. It keeps to the stages
// that the viewer was started with, whose pyramid is the one being built.

import {timeTicks} from './axes.js';
import {Canvas} from './canvas.js';
import {clamp} from './view.js';

const MOST_CHANNELS = 12;

/**
 * Up to `most` of the channels, evenly spread, and digital ones only if there are no others.
 * @param {number[]} positions
 * @param {import('./api.js').Info} info
 * @param {number} most
 */
export function someChannels(positions, info, most) {
  const known = positions.filter(position => position < info.channels.length);
  const analog = known.filter(position => info.channels[position].kind !== 'digital');
  const all = [analog, known, [0]].find(list => list.length > 0) ?? [];
  const count = Math.min(all.length, most);
  return Array.from({length: count}, (_, i) => all[Math.floor((i + 0.5) * all.length / count)]);
}

export class Overview {
  canvas = new Canvas('overview');
  /** @type {import('./frame.js').Frame | null} */
  frame = null;

  /**
   * @param {import('./view.js').View} view
   * @param {import('./api.js').Info} info
   */
  constructor(view, info) {
    this.view = view;
    this.info = info;
  }

  /** @returns {import('./frame.js').Wish} */
  get wish() {
    const {info} = this;
    const channels = someChannels(this.view.channels, info, MOST_CHANNELS);
    return {info, channels, first: 0, count: info.samples, width: this.canvas.element.clientWidth};
  }

  /** @param {number} x */
  timeAt(x) {
    return x / this.canvas.width * this.view.end;
  }

  /** @param {import('./frame.js').Frame} frame */
  #drawEnvelopes(frame) {
    const {pen, width, height} = this.canvas;
    const step = width / frame.columns;
    pen.fillStyle = this.canvas.colour('trace');
    pen.globalAlpha = clamp(1.3 / frame.rows.length, 0.2, 0.7);
    for (const {pairs, middle, extent} of frame.rows) {
      const yOf = (/** @type {number} */ value) =>
          height * (0.4 - 0.2 * clamp((value - middle) / (extent || 1), -2, 2));
      for (let i = 0; i < frame.columns; i++) {
        const [left, top] = [Math.round(i * step), yOf(pairs[2 * i + 1])];
        pen.fillRect(left, top, Math.round((i + 1) * step) - left, yOf(pairs[2 * i]) - top + 1);
      }
    }
    pen.globalAlpha = 1;
  }

  draw() {
    const {canvas, view} = this;
    const {width, height} = canvas;
    canvas.begin();
    const span = Math.max(view.span / view.end * width, canvas.px(3));
    const start = Math.min(view.from / view.end * width, width - span);
    canvas.fill({left: start, top: 0, width: span, height}, 'marked', 0.14);
    if (this.frame) this.#drawEnvelopes(this.frame);
    for (const {time, text} of timeTicks(canvas, view, 0, view.end, width)) {
      const left = time / view.end * width;
      canvas.fill({left, top: height - canvas.px(11), width: 1, height: canvas.px(11)}, 'rule');
      canvas.write(text, left + canvas.px(4), height - canvas.px(6), 'left');
    }
    for (const edge of [start, start + span - canvas.px(1)])
      canvas.fill({left: edge, top: 0, width: canvas.px(1), height}, 'marked');
  }
}
