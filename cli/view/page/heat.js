// The heat map. A pixel shows the most extreme of the values that fall on it, so no spike is lost.

import {channelsOf, packed} from './canvas.js';

/** @typedef {import('./plot.js').Layout} Layout */

const SHADES = 256;

// Past this many samples a column, the sign of its extreme is chance, and only its size is shown.
const MOST_SIGNED_SAMPLES = 48;

// The colours end at this many of a row's scale, so that noise stays pale.
export const HEAT_RANGE = 2;

/** @param {string[]} stops */
function ramp(stops) {
  const colours = stops.map(channelsOf);
  return Uint32Array.from({length: SHADES}, (_, shade) => {
    const at = shade / SHADES * (colours.length - 1);
    const [from, to] = colours.slice(Math.floor(at));
    return packed(from.map((part, i) => Math.round(part + (to[i] - part) * (at % 1))));
  });
}

const SIGNED = ramp(['#0b2f63', '#2f74b5', '#9cc6e0', '#f7f7f5', '#f2b394', '#c9493c', '#6b0a20']);
const SIGNED_DARK =
    ramp(['#d6f0ff', '#4aa3e8', '#1f4a78', '#12161c', '#7a3420', '#ec7f45', '#ffefc9']);
const UNSIGNED = ramp(['#0a0a1e', '#2b1a5e', '#7a2578', '#cf4460', '#f8954a', '#fdf3b0']);

/** @param {Layout} layout */
export function isSigned({frame}) {
  return frame.wish.count / frame.columns <= MOST_SIGNED_SAMPLES;
}

/** @param {Layout} layout */
export function shadesOf(layout) {
  if (!isSigned(layout)) return UNSIGNED;
  return matchMedia('(prefers-color-scheme: dark)').matches ? SIGNED_DARK : SIGNED;
}

/**
 * Keeps in `line`, for each pixel, the row's value if that lies further from 0; from -1 to 1.
 * @param {Float32Array} line
 * @param {Layout} layout
 * @param {number} index
 */
function keepExtremes(line, layout, index) {
  const {frame, edges} = layout;
  const {pairs, middle} = frame.rows[index];
  const gain = 1 / (HEAT_RANGE * layout.scaleOf(index));
  for (let column = 0; column < frame.columns; column++) {
    const low = pairs[2 * column] - middle;
    const high = pairs[2 * column + 1] - middle;
    const value = (high > -low ? high : low) * gain;
    if (Number.isNaN(value)) continue;
    const end = Math.min(Math.max(edges[column + 1], edges[column] + 1), line.length);
    for (let x = Math.max(edges[column], 0); x < end; x++)
      if (!(Math.abs(line[x]) > Math.abs(value))) line[x] = value;
  }
}

/**
 * @param {Uint32Array} pixels
 * @param {Layout} layout
 */
export function paintHeat(pixels, layout) {
  const {width, height} = layout.area;
  const rows = layout.frame.rows.length;
  const shades = shadesOf(layout);
  const signed = isSigned(layout);
  const line = new Float32Array(width);
  for (let y = 0, last = -1; y < height; y++) {
    const first = Math.floor(y * rows / height);
    if (first === last) {
      pixels.copyWithin(y * width, (y - 1) * width, y * width);
      continue;
    }
    last = first;
    line.fill(NaN);
    const end = Math.max(Math.floor((y + 1) * rows / height), first + 1);
    for (let index = first; index < end; index++) keepExtremes(line, layout, index);
    for (let x = 0; x < width; x++) {
      const share = signed ? (line[x] + 1) / 2 : Math.abs(line[x]);
      if (Number.isNaN(share)) continue;
      pixels[y * width + x] = shades[Math.min(Math.max(Math.floor(share * SHADES), 0), SHADES - 1)];
    }
  }
}
