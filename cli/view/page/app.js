// Keeps the pictures, the requests and the address in step with the view.

import {explain, getProgress} from './api.js';
import {element} from './canvas.js';
import {showControls} from './controls.js';
import {fetchFrames} from './frame.js';
import {Loader} from './loader.js';
import {Overview} from './overview.js';
import {Plot} from './plot.js';
import {fetchSpectra, Spectrum} from './spectrum.js';

const POLL_MILLISECONDS = 300;
const ADDRESS_MILLISECONDS = 200;  // browsers limit how often it may change

/** @param {{info: import('./api.js').Info}} wish */
function keyOf({info, ...rest}) {
  return JSON.stringify([info.stages, rest]);
}

export class App {
  #isScheduled = false;
  #isAddressDue = false;
  #built = 0;
  #buildError = '';

  /**
   * @param {import('./view.js').View} view
   * @param {import('./api.js').Info} home the signal after the command line's stages
   */
  constructor(view, home) {
    this.view = view;
    this.plot = new Plot(view);
    this.overview = new Overview(view, home);
    this.spectrum = new Spectrum(view);
    const onEnd = (/** @type {string | null} */ trouble) =>
        this.change(() => this.#report(trouble));
    this.frames = new Loader(fetchFrames, frame => this.change(() => this.plot.show(frame)), onEnd);
    this.spectra = new Loader(fetchSpectra,
                              spectra => this.change(() => this.spectrum.spectra = spectra), onEnd);
    this.strips =
        new Loader((/** @type {import('./frame.js').Wish} */ wish, signal) =>
                       fetchFrames(wish, signal, this.#built < 1 ? 0 : undefined),
                   frame => this.change(() => this.overview.frame = frame), () => this.change());
  }

  start() {
    const side = element('side', HTMLElement);
    side.onpointermove = event =>
        this.#readOut(this.spectrum.readout(this.spectrum.canvas.place(event).x));
    side.onpointerleave = () => this.#readOut('');
    new ResizeObserver(() => this.change()).observe(element('plot', HTMLElement));
    matchMedia('(prefers-color-scheme: dark)').onchange = () => this.change();
    this.#update();
    this.#poll();
  }

  /**
   * Does something to the view, after which all else follows.
   * @param {() => unknown} [action]
   */
  change(action) {
    action?.();
    document.body.setAttribute('aria-busy', 'true');
    if (!this.#isScheduled) requestAnimationFrame(() => this.#update());
    this.#isScheduled = true;
  }

  fitGain() {
    this.view.scale = null;
    if (this.plot.frame) this.plot.show(this.plot.frame);
  }

  /** @param {import('./plot.js').Point | null} pointer */
  point(pointer) {
    this.plot.pointer = pointer;
    this.plot.drawCursor();
    this.#readOut(this.plot.readout());
  }

  /** @param {string} text */
  #readOut(text) {
    element('readout', HTMLElement).textContent = text;
  }

  /** @param {string | null} trouble */
  #report(trouble) {
    Object.assign(element('trouble', HTMLElement), {textContent: trouble, hidden: !trouble});
  }

  #request() {
    const {view, plot} = this;
    const width = view.isHeat ? Math.ceil(plot.area.width / devicePixelRatio) : plot.area.width;
    const wish = {info: view.info, channels: view.channels, ...view.samples, width};
    this.frames.want(wish, keyOf(wish));
    const strip = this.overview.wish;
    this.strips.want(strip, keyOf(strip) + this.#built);
    // The picture goes first.
    const spectrum = view.hasSpectrum && !this.frames.isBusy ? this.spectrum.wish : null;
    this.spectra.want(spectrum, spectrum ? keyOf(spectrum) : '');
  }

  #showActivity() {
    const {frame} = this.plot;
    const isRefining = this.frames.isBusy && frame !== null && !frame.isFinal;
    const isBuilding = this.#built < 1 && !this.#buildError;
    const building = isBuilding ? `Indexing ${Math.floor(100 * this.#built)}%` : this.#buildError;
    element('activity', HTMLElement).textContent =
        [isRefining ? 'Refining…' : '', building].filter(text => text).join('  ·  ');
    Object.assign(element('progress', HTMLProgressElement),
                  {value: this.#built, hidden: !isBuilding});
    const isBusy = isBuilding || [this.frames, this.strips, this.spectra].some(each => each.isBusy);
    document.body.setAttribute('aria-busy', String(isBusy));
  }

  #update() {
    this.#isScheduled = false;
    showControls(this.view);
    this.#request();
    this.plot.draw();
    this.overview.draw();
    if (this.view.hasSpectrum) this.spectrum.draw();
    if (this.plot.pointer) this.point(this.plot.pointer);
    this.#showActivity();
    if (!this.#isAddressDue) setTimeout(() => this.#writeAddress(), ADDRESS_MILLISECONDS);
    this.#isAddressDue = true;
  }

  #writeAddress() {
    this.#isAddressDue = false;
    history.replaceState(null, '', `#${this.view.toAddress()}`);
  }

  async #poll() {
    try {
      const {built, error} = await getProgress();
      this.#built = built;
      this.#buildError = error ?? '';
    } catch (error) {
      this.#buildError = explain(error) ?? '';
    }
    if (this.#built < 1 && !this.#buildError) setTimeout(() => this.#poll(), POLL_MILLISECONDS);
    this.change();
  }
}
