// Keeps the pictures, the requests and the address in step with the view.

import {Annotations, fetchAnnotations} from './annotations.js';
import {explain, getProgress, NO_ANSWER} from './api.js';
import {element} from './canvas.js';
import {showControls} from './controls.js';
import {fetchFrames} from './frame.js';
import {keyOf, Loader} from './loader.js';
import {Overview} from './overview.js';
import {Plot} from './plot.js';
import {fetchSpectra, Spectrum} from './spectrum.js';

const POLL_MILLISECONDS = 300;
const RECONNECT_MILLISECONDS = 1000;
const ADDRESS_MILLISECONDS = 200;  // browsers limit how often it may change

export class App {
  #isScheduled = false;
  #isAddressDue = false;
  #isPolling = false;
  #built = 0;
  #buildError = '';
  #pollError = '';

  /**
   * @param {import('./view.js').View} view
   * @param {import('./api.js').Info} home the signal after the command line's stages
   */
  constructor(view, home) {
    this.view = view;
    this.annotations = new Annotations(view);
    this.plot = new Plot(view, this.annotations);
    this.overview = new Overview(view, home);
    this.spectrum = new Spectrum(view);
    const onEnd = () => this.change();
    this.frames = new Loader(fetchFrames, frame => this.change(() => this.plot.show(frame)), onEnd);
    this.spectra = new Loader(fetchSpectra,
                              spectra => this.change(() => this.spectrum.spectra = spectra), onEnd);
    this.strips = new Loader((/** @type {import('./frame.js').Wish} */ wish, signal) =>
                                 fetchFrames(wish, signal, this.#built < 1 ? 0 : undefined),
                             frame => this.change(() => this.overview.frame = frame), onEnd);
    this.allNotes = new Loader(fetchAnnotations, reply => this.annotations.all = reply, onEnd);
    this.nearNotes =
        new Loader(fetchAnnotations,
                   reply => this.change(() => this.annotations.near = reply.annotations), onEnd);
    this.loaders = [this.frames, this.spectra, this.strips, this.allNotes, this.nearNotes];
  }

  start() {
    const side = element('side', HTMLElement);
    side.onpointermove = event =>
        this.#readOut(this.spectrum.readout(this.spectrum.canvas.place(event).x));
    side.onpointerleave = () => this.#readOut('');
    new ResizeObserver(() => this.change()).observe(element('plot', HTMLElement));
    matchMedia('(prefers-color-scheme: dark)').onchange = () => this.change();
    this.#update();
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

  /** @param {number} factor */
  amplify(factor) {
    this.plot.scales.settle(this.view);  // even on a draft, which may take long to finish
    this.view.amplify(factor);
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

  #showTrouble() {
    const trouble = this.#pollError || this.frames.trouble || this.spectra.trouble;
    Object.assign(element('trouble', HTMLElement), {textContent: trouble, hidden: !trouble});
  }

  #request() {
    const {view, plot} = this;
    const width = view.isHeat ? Math.ceil(plot.area.width / devicePixelRatio) : plot.area.width;
    const wish = {info: view.info, channels: view.channels, ...view.samples, width};
    this.frames.want(wish, keyOf(wish));
    const strip = this.overview.wish;
    this.strips.want(strip, keyOf(strip) + this.#built);
    // The picture goes before annotations and spectra.
    const {info: home} = this.overview;
    const whole = plot.frame && {info: home, first: 0, count: home.samples};
    this.allNotes.want(whole, whole ? 'all' : '');
    const near = this.annotations.wish;
    this.nearNotes.want(near, near ? keyOf(near) : '');
    const spectrum = view.hasSpectrum && !this.frames.isBusy ? this.spectrum.wish : null;
    this.spectra.want(spectrum, spectrum ? keyOf(spectrum) : '');
  }

  get #isBuilding() {
    return this.#built < 1 && !this.#buildError;
  }

  #showActivity() {
    const {frame} = this.plot;
    const isRefining = this.frames.isBusy && frame !== null && !frame.isFinal;
    const isBuilding = this.#isBuilding && !this.#pollError;
    const building = isBuilding ? `Indexing ${Math.floor(100 * this.#built)}%` : this.#buildError;
    element('activity', HTMLElement).textContent =
        [isRefining ? 'Refining…' : '', building].filter(text => text).join('  ·  ');
    Object.assign(element('progress', HTMLProgressElement),
                  {value: this.#built, hidden: !isBuilding});
    const isBusy = isBuilding || this.loaders.some(each => each.isBusy);
    document.body.setAttribute('aria-busy', String(isBusy));
  }

  #update() {
    this.#isScheduled = false;
    showControls(this.view);
    this.#request();
    this.plot.draw();
    this.overview.draw();
    this.annotations.drawOnStrip(this.overview.canvas);
    if (this.view.hasSpectrum) this.spectrum.draw();
    if (this.plot.pointer) this.point(this.plot.pointer);
    this.#showActivity();
    this.#showTrouble();
    if (!this.#isPolling) this.#poll();
    if (!this.#isAddressDue) setTimeout(() => this.#writeAddress(), ADDRESS_MILLISECONDS);
    this.#isAddressDue = true;
  }

  #writeAddress() {
    this.#isAddressDue = false;
    history.replaceState(null, '', `#${this.view.toAddress()}`);
  }

  /** Follows the pyramid's build, and waits for a server that has stopped answering. */
  async #poll() {
    this.#isPolling = true;
    while (this.#isBuilding || this.#pollError ||
           this.loaders.some(each => each.trouble === NO_ANSWER)) {
      await this.#askProgress();
      this.change();
      const pause = this.#pollError ? RECONNECT_MILLISECONDS : POLL_MILLISECONDS;
      await new Promise(resolve => setTimeout(resolve, pause));
    }
    this.#isPolling = false;
  }

  async #askProgress() {
    try {
      const {built, error} = await getProgress();
      this.#built = built;
      this.#buildError = error ?? '';
      this.#pollError = '';
      for (const each of this.loaders)
        if (each.trouble === NO_ANSWER) each.forgive();
    } catch (error) {
      this.#pollError = explain(error) ?? '';
    }
  }
}
