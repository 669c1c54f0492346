// The spectrum of the visible range. A long range is averaged piece by piece, in an order that
// covers it evenly from the start.

import {getArray} from './api.js';
import {Canvas} from './canvas.js';
import {quantile} from './frame.js';
import {keyOf} from './loader.js';
import {someChannels} from './overview.js';
import {channelList, counted, frequency, number, roundStep, unitName} from './text.js';
import {clamp} from './view.js';

const MOST_CHANNELS = 16;
const PIECE_VALUES = 2 ** 24;  // of all channels, which the stages all need
const MOST_CELLS = 2 ** 22;    // the server's limit
const LONGEST_SEGMENT = 4096;
const SEGMENTS_END_TO_END = 6;
const LABEL_PIXELS = 64;  // for a frequency

/**
 * @typedef {Omit<import('./frame.js').Wish, 'width'>} Wish
 * @typedef {{wish: Wish, segment: number, powers: Float64Array[], covered: number}} Spectra
 */

/**
 * 0 to count - 1, each as far as it can be from those before it.
 * @param {number} count
 */
function* spreadOut(count) {
  yield 0;
  for (let gap = 2 ** Math.ceil(Math.log2(count)); gap > 1; gap /= 2)
    for (let i = gap / 2; i < count; i += gap) yield i;
}

/**
 * @param {Wish} wish
 * @param {AbortSignal} signal
 * @returns {AsyncIterable<Spectra>}
 */
export async function* fetchSpectra(wish, signal) {
  const {info, channels, count} = wish;
  const pieces = Math.ceil(count * info.channels.length / PIECE_VALUES);
  const longest = Math.min(count / pieces, Math.max(count / SEGMENTS_END_TO_END, 64),
                           LONGEST_SEGMENT, MOST_CELLS / info.channels.length);
  const segment = 2 ** Math.floor(Math.log2(longest));
  const fixed = {stages: info.stages, channels: channelList(channels), segment};
  /** @type {Float64Array[]} */
  const powers = [];
  let [done, segments] = [0, 0];
  for (const piece of spreadOut(pieces)) {
    const [from, to] =
        [piece, piece + 1].map(i => wish.first + Math.floor(i * (count / pieces) + 0.5));
    const reply = await getArray('spectrum', {...fixed, first: from, count: to - from}, signal);
    segments += reply.segments;
    channels.forEach((_, row) => {
      const mean = powers[row] ??= new Float64Array(reply.columns);
      mean.forEach((old, bin) => {
        mean[bin] += (reply.values[row * reply.columns + bin] - old) * reply.segments / segments;
      });
    });
    yield {wish, segment, powers, covered: ++done / pieces};
  }
}

/** Where a spectrum's bins and powers fall. A real signal gets a logarithmic axis. */
class Axes {
  /**
   * @param {Spectra} spectra
   * @param {import('./canvas.js').Box} area
   */
  constructor({wish, segment, powers}, area) {
    this.area = area;
    this.isLog = !wish.info.dtype.startsWith('complex');
    const rate = wish.info.sample_rate ?? 1;
    const half = Math.max(Math.floor(segment / 2), 1);
    // Taking out the mean disturbs the first bin above 0 Hz too.
    const steps = this.isLog ? Array.from({length: half - 1}, (_, i) => i + 2) :
                               Array.from({length: segment}, (_, i) => i - half);
    this.bins =
        steps.map(step => ({hertz: step * rate / segment, index: (step + segment) % segment}));
    this.lowest = this.bins[0]?.hertz ?? 1;
    this.highest = rate / 2;
    const levels = powers.flatMap(row => this.bins.map(({index}) => 10 * Math.log10(row[index])))
                       .filter(Number.isFinite);
    this.isEmpty = levels.length === 0;
    this.top = 10 * Math.ceil(quantile(levels, 1 - 1e-9) / 10 + 0.2);
    this.bottom =
        clamp(10 * Math.floor(quantile(levels, 0.002) / 10), this.top - 120, this.top - 30);
  }

  /** @param {number} hertz */
  xOf(hertz) {
    const {lowest, highest, area} = this;
    return area.left +
        area.width *
        (this.isLog ? Math.log(hertz / lowest) / Math.log(highest / lowest) :
                      (hertz - lowest) / (highest - lowest));
  }

  /** @param {number} decibels */
  yOf(decibels) {
    const share = clamp((this.top - decibels) / (this.top - this.bottom), -1, 2);
    return this.area.top + share * this.area.height;
  }

  frequencyTicks() {
    const room = clamp(this.area.width / devicePixelRatio / LABEL_PIXELS, 2, 5);
    const step = roundStep((this.highest - this.lowest) / room);
    const decade = 10 ** Math.floor(Math.log10(this.lowest));
    const multiples = this.highest / this.lowest > 100 ? [1] : [1, 3];
    const ticks = [0, 1, 2, 3, 4, 5, 6].flatMap(
        i => this.isLog ? multiples.map(times => times * decade * 10 ** i) : [(i - 3) * step]);
    return ticks.filter(hertz => hertz >= this.lowest && hertz <= this.highest);
  }
}

/**
 * @param {Spectra} spectra
 * @param {Axes} axes
 */
function whyEmpty({powers}, {bins}) {
  if (bins.length === 0) return 'Too few samples';
  return powers.every(row => row.every(Number.isFinite)) ? 'The signal is constant' :
                                                           'The range holds NaN or infinity';
}

export class Spectrum {
  canvas = new Canvas('spectrum');
  /** @type {Spectra | null} */
  spectra = null;
  /** @type {Axes | null} */
  #axes = null;

  /** @param {import('./view.js').View} view */
  constructor(view) {
    this.view = view;
  }

  /**
   * The marked channel comes last, and so is drawn on top.
   * @returns {Wish}
   */
  get wish() {
    const {info, marked, samples} = this.view;
    const others = someChannels(this.view.channels, info, MOST_CHANNELS).filter(c => c !== marked);
    return {info, channels: marked === null ? others : [...others, marked], ...samples};
  }

  /** @param {number} hertz */
  #frequencyText(hertz) {
    return this.view.info.sample_rate ? frequency(hertz) : number(hertz);
  }

  /** @param {Axes} axes */
  #drawGrid(axes) {
    const {canvas} = this;
    const {area} = axes;
    const step = roundStep((axes.top - axes.bottom) / Math.max(area.height / canvas.px(60), 2));
    for (let level = step * Math.ceil(axes.bottom / step); level <= axes.top; level += step) {
      canvas.fill({...area, top: axes.yOf(level), height: canvas.px(1)}, 'grid');
      canvas.write(number(level), area.left - canvas.px(6), axes.yOf(level), 'right');
    }
    for (const hertz of axes.frequencyTicks()) {
      canvas.fill({...area, left: axes.xOf(hertz), width: canvas.px(1)}, 'grid');
      canvas.write(this.#frequencyText(hertz), axes.xOf(hertz),
                   area.top + area.height + canvas.px(14), 'center');
    }
    canvas.fill({...area, top: area.top + area.height, height: canvas.px(1)}, 'rule');
  }

  /** @param {Spectra} spectra */
  #drawHeading({wish, segment, powers, covered}) {
    const {canvas, view} = this;
    const units = new Set(wish.channels.map(channel => wish.info.channels[channel].unit));
    const unit = units.size === 1 && unitName([...units][0]) || 'unit';
    const per = wish.info.sample_rate ? 'Hz' : '(cycle/sample)';
    const shown = wish.channels.length < view.channels.length ?
        `${wish.channels.length} of ${view.channels.length} channels · ` :
        '';
    const spoiled = powers.filter(row => !row.every(Number.isFinite)).length;
    const {centre, dtype} = wish.info;
    const notes = [
      centre && dtype.startsWith('complex') && `0 Hz is ${frequency(centre, 10)}`,
      covered < 1 && `${Math.floor(100 * covered)}% of the range`,
      spoiled > 0 && `${spoiled} left out for NaN or ∞`,
    ];
    canvas.write(`Power, dB re 1 ${unit}²/${per}`, canvas.px(12), canvas.px(16), 'left', 'ink');
    canvas.write(`${shown}Welch, ${counted(segment, 'sample')}`, canvas.px(12), canvas.px(30),
                 'left');
    canvas.write(notes.filter(note => note).join(' · '), canvas.px(12), canvas.px(44), 'left');
  }

  draw() {
    const {canvas, spectra} = this;
    canvas.begin();
    if (!spectra) return;
    // That of another view stays until the picture is done, and must not pass for this one's.
    canvas.element.classList.toggle('stale', keyOf(spectra.wish) !== keyOf(this.wish));
    const [left, top] = [canvas.px(42), canvas.px(60)];
    const area = {
      left,
      top,
      width: canvas.width - left - canvas.px(22),
      height: Math.max(canvas.height - top - canvas.px(26), 1)
    };
    const axes = this.#axes = new Axes(spectra, area);
    this.#drawHeading(spectra);
    if (axes.isEmpty) {
      canvas.write(whyEmpty(spectra, axes), canvas.width / 2, canvas.height / 2, 'center');
      return;
    }
    this.#drawGrid(axes);
    const {pen} = canvas;
    canvas.within(area, () => spectra.powers.forEach((row, i) => {
      const isMarked = spectra.wish.channels[i] === this.view.marked;
      pen.strokeStyle = canvas.colour(isMarked ? 'marked' : 'trace');
      pen.globalAlpha = isMarked ? 1 : 1 / Math.sqrt(spectra.powers.length);
      pen.lineWidth = devicePixelRatio;
      pen.beginPath();
      for (const {hertz, index} of axes.bins)
        pen.lineTo(axes.xOf(hertz), axes.yOf(10 * Math.log10(row[index])));
      pen.stroke();
    }));
  }

  /**
   * The frequency at an x, and the power there of the channel on top.
   * @param {number} x
   */
  readout(x) {
    const [axes, spectra] = [this.#axes, this.spectra];
    if (!axes || !spectra || axes.isEmpty) return '';
    const distance = (/** @type {{hertz: number}} */ bin) => Math.abs(axes.xOf(bin.hertz) - x);
    const {hertz, index} = axes.bins.reduce((a, b) => distance(b) < distance(a) ? b : a);
    const last = spectra.powers.length - 1;
    const {name} = spectra.wish.info.channels[spectra.wish.channels[last]];
    const level = number(10 * Math.log10(spectra.powers[last][index]));
    return `${this.#frequencyText(hertz)}   ${name}   ${level} dB`;
  }
}
