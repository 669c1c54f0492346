// What is being looked at, the ways to change that, and its place in the address.

import {channelList, parseChannels} from './text.js';

const MOST_TRACES = 72;  // more channels start as a heat map
const FEWEST_SAMPLES = 8;

// The first view is short enough to be read and filtered at once, with no pyramid.
const FIRST_VIEW_VALUES = 12e6;
const FIRST_VIEW_SECONDS = 10;  // for many channels, which are unreadable over longer times

/**
 * @param {number} value
 * @param {number} lowest
 * @param {number} highest
 */
export function clamp(value, lowest, highest) {
  return Math.min(Math.max(value, lowest), highest);
}

/** Times are in seconds, or in samples if the rate is unknown. */
export class View {
  /** @param {import('./api.js').Info} info */
  constructor(info) {
    this.info = info;
    this.from = 0;
    this.to = 0;
    /** @type {number[]} */
    this.channels = info.channels.map((_, i) => i);
    /** @type {number | null} the value that fills half a row; null until it is fitted */
    this.scale = null;
    /** @type {'traces' | 'heat' | null} null goes by the number of channels */
    this.form = null;
    /** @type {number | null} */
    this.marked = null;
    this.hasSpectrum = false;
    this.hasAnnotations = true;

    const many = info.channels.length > 8 && info.sample_rate;
    const span = Math.min(FIRST_VIEW_VALUES / info.channels.length / this.rate,
                          many ? FIRST_VIEW_SECONDS : Infinity);
    const from = info.from ?? 0;
    this.show(from, info.to ?? Math.min(from + (span < 1 ? span : Math.floor(span)), this.end));
  }

  get rate() {
    return this.info.sample_rate ?? 1;
  }

  get end() {
    return this.info.samples / this.rate;
  }

  get span() {
    return this.to - this.from;
  }

  get isComplex() {
    return this.info.dtype.startsWith('complex');
  }

  get isHeat() {
    return this.form ? this.form === 'heat' : this.channels.length > MOST_TRACES;
  }

  /** The samples that it takes to draw the view, from edge to edge. */
  get samples() {
    const first = clamp(Math.floor(this.from * this.rate + 1e-6), 0, this.info.samples - 1);
    const end = clamp(Math.ceil(this.to * this.rate) + 1, first + 1, this.info.samples);
    return {first, count: end - first};
  }

  /**
   * Keeps the span, as far as it can, where a range passes an end of the recording.
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const span = this.#possible(to - from);
    this.from = clamp(from, 0, this.end - span);
    this.to = this.from + span;
  }

  /** @param {number} span */
  #possible(span) {
    return clamp(span, FEWEST_SAMPLES / this.rate, this.end);
  }

  /** @param {number} time */
  pan(time) {
    this.show(this.from + time, this.to + time);
  }

  /**
   * @param {number} factor on the span
   * @param {number} share how far across the view the time that stays in place is
   */
  zoom(factor, share = 0.5) {
    const span = this.#possible(this.span * factor);
    const from = this.from + share * (this.span - span);
    this.show(from, from + span);
  }

  /** @param {number} factor */
  amplify(factor) {
    if (this.scale) this.scale = clamp(this.scale / factor, 1e-300, 1e300);
  }

  /** @param {number} steps */
  shiftChannels(steps) {
    const room = this.info.channels.length - 1 - this.channels.reduce((a, b) => Math.max(a, b));
    const shift = clamp(steps, -this.channels.reduce((a, b) => Math.min(a, b)), room);
    this.channels = this.channels.map(channel => channel + shift);
  }

  /**
   * Takes other stages, which may change the rate, the channels and the size of the values.
   * @param {import('./api.js').Info} info
   */
  restage(info) {
    if (info.channels.length !== this.info.channels.length) {
      this.channels = info.channels.map((_, i) => i);
      this.marked = null;
    }
    this.info = info;
    this.scale = null;
    this.show(this.from, this.to);
  }

  toAddress() {
    const decimals = clamp(Math.ceil(Math.log10(this.rate)) + 2, 0, 20);
    const fields = {
      from: Number(this.from.toFixed(decimals)),
      to: Number(this.to.toFixed(decimals)),
      channels: channelList(this.channels),
      stages: this.info.stages,
      scale: this.scale && Number(this.scale.toPrecision(4)),
      form: this.form,
      marked: this.marked,
      spectrum: this.hasSpectrum ? 1 : null,
      annotations: this.hasAnnotations ? null : 0,
    };
    const readable = (/** @type {string | number} */ value) =>
        encodeURIComponent(value).replace(/%20/g, '+').replace(/%2C|%3A|%3D/g, decodeURIComponent);
    return Object.entries(fields)
        .flatMap(([name, value]) => value === null ? [] : [`${name}=${readable(value)}`])
        .join('&');
  }

  /**
   * Takes all but the stages from an address, and passes over what makes no sense.
   * @param {URLSearchParams} fields
   */
  fromAddress(fields) {
    const [from, to, scale, marked] =
        ['from', 'to', 'scale', 'marked'].map(name => Number(fields.get(name) || NaN));
    if (Number.isFinite(to - from) && to > from) this.show(from, to);
    if (Number.isFinite(scale) && scale > 0) this.scale = scale;
    if (this.info.channels[marked]) this.marked = marked;
    const form = fields.get('form');
    this.form = form === 'traces' || form === 'heat' ? form : null;
    this.hasSpectrum = fields.get('spectrum') === '1';
    this.hasAnnotations = fields.get('annotations') !== '0';
    try {
      this.channels = parseChannels(fields.get('channels') ?? '', this.info.channels);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
  }
}
