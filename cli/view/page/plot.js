// The main picture. It draws the frame that it has into the view as that is now, so that a drag or
// a zoom shows at once, and sharpens when the right frame comes.

import {drawColourBar, drawNames, drawScaleBars, drawTimeAxis, timeText} from './axes.js';
import {Canvas} from './canvas.js';
import {paintHeat} from './heat.js';
import {Scales} from './scales.js';
import {number, quantity} from './text.js';
import {drawTraces} from './traces.js';
import {clamp} from './view.js';

/**
 * @typedef {import('./frame.js').Frame} Frame
 * @typedef {import('./view.js').View} View
 * @typedef {{x: number, y: number}} Point
 */

/** Where a frame's rows and columns fall. */
export class Layout {
  /**
   * @param {Frame} frame
   * @param {View} view
   * @param {Scales} scales
   * @param {import('./canvas.js').Box} area
   */
  constructor(frame, view, scales, area) {
    this.frame = frame;
    this.view = view;
    this.scales = scales;
    this.area = area;
    this.rowHeight = area.height / frame.rows.length;
    /** The pixel of the area at which each column begins. */
    this.edges = Int32Array.from(
        {length: frame.columns + 1},
        (_, i) => clamp(Math.round(this.xOf(frame.timeOf(i)) - area.left), -2, area.width + 2));
  }

  /** @param {number} time */
  xOf(time) {
    return this.area.left + (time - this.view.from) / this.view.span * this.area.width;
  }

  /** @param {number} index */
  centreOf(index) {
    return this.area.top + (index + 0.5) * this.rowHeight;
  }

  /** @param {number} index */
  scaleOf(index) {
    return this.scales.of(this.frame.rows[index], this.view);
  }

  /**
   * Pixels for each unit of a row's values.
   * @param {number} index
   */
  gainOf(index) {
    return this.rowHeight / 2 / this.scaleOf(index);
  }
}

/**
 * @param {Frame} frame
 * @param {import('./frame.js').Row} row
 * @param {number} column
 */
function valueText(frame, {unit, pairs, middle, extent, isDigital}, column) {
  const [low, high] = [pairs[2 * column], pairs[2 * column + 1]];
  const isFinal = column >= 0 && column < frame.finished;
  if (!(low <= high)) return isFinal ? 'NaN' : 'not read yet';
  // Small changes on a large offset need more digits, as far as the type has them.
  const wanted = isDigital ? 10 : 3 + Math.ceil(Math.log10(Math.abs(middle) / extent) || 0);
  const digits = clamp(wanted, 5, pairs instanceof Float64Array ? 15 : 8);
  const text = (low === high ? '' : `${number(low, digits)} to `) + quantity(high, unit, digits);
  return isFinal ? text : `${text} (draft)`;
}

export class Plot {
  canvas = new Canvas('picture');
  overlay = new Canvas('cursor');
  scales = new Scales();
  #layer = document.createElement('canvas');
  /** @type {Frame | null} */
  frame = null;
  /** @type {Point | null} */
  pointer = null;
  /** @type {number | null} the x at which a stretch that is being picked began */
  anchor = null;

  /**
   * @param {View} view
   * @param {import('./annotations.js').Annotations} annotations
   */
  constructor(view, annotations) {
    this.view = view;
    this.annotations = annotations;
  }

  /** It depends on all the channels' names, so that it stays put as others are shown. */
  get area() {
    const {canvas, view} = this;
    const longest = view.info.channels.reduce((most, {name}) => Math.max(most, name.length), 0);
    const left = canvas.px(clamp(16 + 7 * (longest + (view.isComplex ? 3 : 0)), 48, 150));
    const top = canvas.px(8 + this.annotations.bandHeight);
    const width = Math.max(canvas.width - left - canvas.px(76), 1);
    return {left, top, width, height: Math.max(canvas.height - top - canvas.px(26), 1)};
  }

  /**
   * How far across the view an x is.
   * @param {number} x
   */
  shareAt(x) {
    const {left, width} = this.area;
    return clamp((x - left) / width, 0, 1);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.view.from + this.shareAt(x) * this.view.span;
  }

  /** @param {number} y */
  rowAt(y) {
    const rows = this.frame?.rows ?? [];
    const {top, height} = this.area;
    const index = Math.floor((y - top) / height * rows.length);
    return index in rows ? {index, row: rows[index]} : null;
  }

  /** @param {Frame} frame */
  show(frame) {
    this.frame = frame;
    this.scales.fit(frame, this.view);
  }

  /** @param {(pixels: Uint32Array) => void} paint */
  #withPixels(paint) {
    const {left, top, width, height} = this.area;
    const image = new ImageData(width, height);
    paint(new Uint32Array(image.data.buffer));
    Object.assign(this.#layer, {width, height});
    this.#layer.getContext('2d')?.putImageData(image, 0, 0);
    this.canvas.pen.drawImage(this.#layer, left, top);
  }

  draw() {
    const {canvas, frame, view} = this;
    canvas.begin();
    if (!frame) return;
    canvas.element.classList.toggle('stale', frame.wish.info.stages !== view.info.stages);
    const layout = new Layout(frame, view, this.scales, this.area);
    drawTimeAxis(canvas, layout);
    drawNames(canvas, layout);
    if (view.isHeat) {
      canvas.fill(layout.area, 'rule');  // where there is no value, which must not pass for 0
      this.#withPixels(pixels => paintHeat(pixels, layout));
      drawColourBar(canvas, layout);
    } else {
      drawTraces(canvas, layout, paint => this.#withPixels(paint));
      drawScaleBars(canvas, layout);
    }
    this.annotations.draw(canvas, layout);
  }

  drawCursor() {
    const {overlay, pointer, anchor, area} = this;
    overlay.begin();
    if (!pointer) return;
    const x = area.left + this.shareAt(pointer.x) * area.width;
    if (anchor !== null) {
      const left = Math.min(x, anchor);
      overlay.fill({...area, left, width: Math.max(x, anchor) - left}, 'accent', 0.2);
    }
    if (pointer.x >= area.left)
      overlay.fill({...area, left: x, width: overlay.px(1)}, 'accent', 0.8);
    const found = this.rowAt(pointer.y);
    if (!found || !this.frame || this.frame.rows.length === 1) return;
    const height = area.height / this.frame.rows.length;
    const lane = {left: 0, top: area.top + found.index * height, width: area.left + area.width};
    overlay.fill({...lane, height: Math.max(height, 1)}, 'accent', height > 6 ? 0.08 : 0.5);
  }

  /** The time, the channel, the value and the annotations under the pointer. */
  readout() {
    const {frame, pointer, view} = this;
    const found = pointer && this.rowAt(pointer.y);
    if (!frame || !pointer) return '';
    const pointed = this.timeAt(pointer.x);
    const texts = this.annotations.textsAt(pointed, view.span / this.area.width).join('  ·  ');
    if (!found) return pointer.y < this.area.top ? texts : '';
    // The recording ends half a sample after its last column.
    const last = (view.info.samples - 1) / view.rate;
    const column = Math.floor(frame.columnAt(Math.min(pointed, last)));
    const time = Math.min(frame.isSamples ? frame.timeOf(column + 0.5) : pointed, last);
    const step = Math.max(view.span / this.area.width, 1 / view.rate);
    const when = view.info.sample_rate ? `${timeText(view, time, step)} s   ` : '';
    const value = valueText(frame, found.row, column);
    const facts = `${when}sample ${Math.round(time * view.rate)}   ${found.row.name}   ${value}`;
    return texts ? `${facts}   ${texts}` : facts;
  }
}
