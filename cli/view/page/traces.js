// Stacked traces. Columns are set pixel by pixel, which takes a fraction of the time of a path.

import {channelsOf, packed} from './canvas.js';

/**
 * @typedef {import('./canvas.js').Canvas} Canvas
 * @typedef {import('./frame.js').Row} Row
 * @typedef {import('./plot.js').Layout} Layout
 */

// With this many pixels between samples they are joined by smooth lines, and then get dots too.
const LINE_PIXELS = 1.5;
const DOT_PIXELS = 9;

/**
 * @param {Layout} layout
 * @param {number} index
 * @returns {import('./canvas.js').Colour}
 */
function colourOf({frame, view}, index) {
  if (frame.rows[index].channel === view.marked) return 'marked';
  return index % 2 ? 'other-trace' : 'trace';
}

/**
 * Each column reaches to the one before, so that a steep line has no gaps.
 * @param {Uint32Array} pixels
 * @param {Layout} layout
 * @param {number} index
 * @param {number} colour
 */
function setColumns(pixels, layout, index, colour) {
  const {frame, area, edges} = layout;
  const {pairs, middle} = frame.rows[index];
  const centre = layout.centreOf(index) - area.top;
  const gain = layout.gainOf(index);
  const thickness = Math.max(Math.round(devicePixelRatio), 1);
  let lastTop = NaN;
  let lastBottom = NaN;
  for (let column = 0; column < frame.columns; column++) {
    const top = centre - (pairs[2 * column + 1] - middle) * gain;
    const bottom = centre - (pairs[2 * column] - middle) * gain;
    const from = Math.max(Math.floor(lastBottom < top ? lastBottom : top), 0);
    const to = Math.min(Math.floor(lastTop > bottom ? lastTop : bottom) + thickness, area.height);
    lastTop = top;
    lastBottom = bottom;
    const end = Math.min(Math.max(edges[column + 1], edges[column] + 1), area.width);
    for (let x = Math.max(edges[column], 0); x < end; x++)
      for (let y = from; y < to; y++) pixels[y * area.width + x] = colour;
  }
}

/**
 * @param {Canvas} canvas
 * @param {Layout} layout
 * @param {number} index
 * @param {boolean} hasDots
 */
function strokeSamples(canvas, layout, index, hasDots) {
  const {frame} = layout;
  const {pairs, middle} = frame.rows[index];
  const line = new Path2D();
  const dots = new Path2D();
  const radius = 1.8 * devicePixelRatio;
  const far = 10 * layout.area.height;
  for (let i = 0; i < frame.columns; i++) {
    const x = layout.xOf(frame.timeOf(i + 0.5));
    const rise = (pairs[2 * i] - middle) * layout.gainOf(index);
    const y = layout.centreOf(index) - Math.min(Math.max(rise, -far), far);
    const [followsGap, meetsGap] = [i - 1, i + 1].map(at => Number.isNaN(pairs[2 * at] ?? NaN));
    if (followsGap) line.moveTo(x, y);
    line.lineTo(x, y);
    if (!hasDots && !(followsGap && meetsGap)) continue;
    dots.moveTo(x, y);
    dots.arc(x, y, radius, 0, 2 * Math.PI);
  }
  const {pen} = canvas;
  pen.strokeStyle = pen.fillStyle = canvas.colour(colourOf(layout, index));
  pen.lineWidth = devicePixelRatio;
  pen.stroke(line);
  pen.fill(dots);
}

/**
 * @param {Canvas} canvas
 * @param {Layout} layout
 * @param {(paint: (pixels: Uint32Array) => void) => void} withPixels
 */
export function drawTraces(canvas, layout, withPixels) {
  const {frame, view, area} = layout;
  // The marked channel comes last, and so lies on top.
  const isMarked = (/** @type {number} */ i) => Number(frame.rows[i].channel === view.marked);
  const order = frame.rows.map((_, i) => i).sort((a, b) => isMarked(a) - isMarked(b));
  const spacing = area.width / (view.span * frame.rate) / devicePixelRatio;
  if (frame.isSamples && spacing >= LINE_PIXELS && frame.rows.length <= area.height) {
    canvas.within(
        area, () => order.forEach(i => strokeSamples(canvas, layout, i, spacing >= DOT_PIXELS)));
    return;
  }
  withPixels(pixels => order.forEach(i => {
    setColumns(pixels, layout, i, packed(channelsOf(canvas.colour(colourOf(layout, i)))));
  }));
}
