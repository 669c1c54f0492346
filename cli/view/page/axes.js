// What stands around the picture: the time axis, the channels' names, and the scale.

import {HEAT_RANGE, isSigned, shadesOf} from './heat.js';
import {clock, number, quantity, roundStep, unitName} from './text.js';

/**
 * @typedef {import('./canvas.js').Canvas} Canvas
 * @typedef {import('./plot.js').Layout} Layout
 */

const CLOCK_STEPS = [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400];

/**
 * A time as the axis writes it.
 * @param {import('./view.js').View} view
 * @param {number} time
 * @param {number} step
 */
export function timeText(view, time, step) {
  return view.info.sample_rate ? clock(time, step) : String(Math.round(time));
}

/**
 * Round times in a range, far enough apart for their labels.
 * @param {Canvas} canvas
 * @param {import('./view.js').View} view
 * @param {number} from
 * @param {number} to
 * @param {number} width
 */
export function timeTicks(canvas, view, from, to, width) {
  const perPixel = (to - from) / width;
  const label = canvas.pen.measureText(timeText(view, to, 80 * perPixel)).width;
  const least = perPixel * Math.max(label + canvas.px(36), canvas.px(84));
  let step = roundStep(view.info.sample_rate ? least : Math.max(least, 1));
  if (view.info.sample_rate && least > 5) step = CLOCK_STEPS.find(each => each >= least) ?? step;
  const first = Math.ceil(from / step - 1e-9);
  const count = Math.max(Math.floor(to / step + 1e-9) - first + 1, 0);
  return Array.from({length: count}, (_, i) => (first + i) * step)
      .map(time => ({time, text: timeText(view, time, step)}));
}

/**
 * @param {Canvas} canvas
 * @param {Layout} layout
 */
export function drawTimeAxis(canvas, layout) {
  const {area, view} = layout;
  const bottom = area.top + area.height;
  const line = canvas.px(1);
  for (const {time, text} of timeTicks(canvas, view, view.from, view.to, area.width)) {
    const left = layout.xOf(time);
    if (!view.isHeat) canvas.fill({...area, left, width: line}, 'grid');
    canvas.fill({left, top: bottom, width: line, height: canvas.px(4)}, 'faint');
    canvas.write(text, left, bottom + canvas.px(14), 'center');
  }
  canvas.fill({...area, top: bottom, height: line}, 'rule');
  const unit = !view.info.sample_rate ? 'sample' :
      view.to < 60                    ? 's' :
      view.to < 3600                  ? 'm:s' :
                                        'h:m:s';
  canvas.write(unit, canvas.width - canvas.px(6), bottom + canvas.px(14), 'right');
}

/**
 * Where names would collide, every 2nd, 5th, 10th or so is shown, and always the marked one.
 * @param {Canvas} canvas
 * @param {Layout} layout
 */
export function drawNames(canvas, layout) {
  const {area, frame, view, rowHeight} = layout;
  const step = rowHeight >= canvas.px(10) ? 1 : roundStep(canvas.px(22) / rowHeight);
  const marked = frame.rows.findIndex(row => row.channel === view.marked);
  frame.rows.forEach((row, i) => {
    const isCrowded = step > 1 && marked >= 0 && Math.abs(i - marked) * rowHeight < canvas.px(12);
    if (i !== marked && (i % step !== 0 || isCrowded)) return;
    const name = canvas.shortened(row.name, area.left - canvas.px(12));
    const colour = row.channel === view.marked ? 'marked' : 'ink';
    canvas.write(name, area.left - canvas.px(7), layout.centreOf(i), 'right', colour);
  });
}

/**
 * The first row of each unit, but of no digital channel.
 * @param {Layout} layout
 */
function rowsOfUnits({frame}) {
  /** @type {Map<string, number>} */
  const firsts = new Map();
  frame.rows.forEach((row, i) => row.isDigital || firsts.has(row.unit) || firsts.set(row.unit, i));
  return [...firsts];
}

/**
 * @param {Canvas} canvas
 * @param {Layout} layout
 */
export function drawScaleBars(canvas, layout) {
  const {area} = layout;
  const left = area.left + area.width + canvas.px(8);
  const wanted = Math.min(Math.max(layout.rowHeight, canvas.px(44)), canvas.px(140));
  let free = area.top;
  for (const [unit, index] of rowsOfUnits(layout)) {
    const value = roundStep(wanted / 2.2 / layout.gainOf(index));
    const height = value * layout.gainOf(index);
    const lowest = area.top + area.height - height;
    const top = Math.max(Math.min(layout.centreOf(index) - height / 2, lowest), free);
    canvas.fill({left, top, width: canvas.px(2), height}, 'ink');
    canvas.write(quantity(value, unit), left + canvas.px(7), top + height / 2, 'left', 'ink');
    free = top + height + canvas.px(10);
  }
}

/**
 * It is labelled for the first unit.
 * @param {Canvas} canvas
 * @param {Layout} layout
 */
export function drawColourBar(canvas, layout) {
  const {area} = layout;
  const [[unit, index] = ['', 0]] = rowsOfUnits(layout);
  const shades = shadesOf(layout);
  const left = area.left + area.width + canvas.px(8);
  const top = area.top + canvas.px(24);
  const bar = new ImageData(canvas.px(10), canvas.px(160));
  const pixels = new Uint32Array(bar.data.buffer);
  for (let y = 0; y < bar.height; y++) {
    const shade = shades[Math.floor((1 - (y + 0.5) / bar.height) * shades.length)];
    pixels.fill(shade, y * bar.width, (y + 1) * bar.width);
  }
  canvas.pen.putImageData(bar, left, top);
  const most = HEAT_RANGE * layout.scaleOf(index);
  const least = isSigned(layout) ? -most : 0;
  const title = isSigned(layout) ? unitName(unit) : `peak ${unitName(unit)}`;
  canvas.write(title, left, area.top + canvas.px(8), 'left', 'ink');
  [most, (most + least) / 2, least].forEach((value, i) => {
    canvas.write(number(value, 3), left + canvas.px(14), top + i * bar.height / 2, 'left');
  });
}
