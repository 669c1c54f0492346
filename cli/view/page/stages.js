// The box for the stages. They apply as they are typed, and the last ones that worked stay on view.

import {explain, getInfo, getStages} from './api.js';
import {element} from './canvas.js';

const PAUSE_MILLISECONDS = 400;

/** @param {import('./api.js').Stage} stage */
function usage({name, arguments: values}) {
  return values ? `${name}:${values}` : name;
}

/** @param {number | null} rate */
function exampleFor(rate) {
  if (rate && rate > 12000) return 'bandpass:300,6000';
  return rate && rate > 100 ? 'bandpass:1,40 notch:50' : 'gaussian:5';
}

export class StageBox {
  #box = element('stages', HTMLInputElement);
  #hint = element('stage-hint', HTMLElement);
  #timer = 0;
  #asking = new AbortController();
  #error = '';
  /** @type {import('./api.js').Stage[]} */
  #known = [];

  /** @param {import('./app.js').App} app */
  constructor(app) {
    this.app = app;
    this.#box.value = app.view.info.stages;
    this.#box.placeholder = `none; try ${exampleFor(app.view.info.sample_rate)}`;
    this.#box.oninput = () => {
      this.#asking.abort();
      this.complain('');
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#apply(), PAUSE_MILLISECONDS);
    };
    this.#box.onkeydown = async event => {
      if (event.key === 'Enter' && await this.#apply()) this.#box.blur();
    };
    this.#box.onfocus = this.#box.onblur = () => this.#showHint();
    getStages().then(stages => this.#list(stages), explain);
  }

  /**
   * Shows stages that were refused, with the reason.
   * @param {string} message
   * @param {string} text
   */
  complain(message, text = this.#box.value) {
    if (text !== this.#box.value) this.#box.value = text;
    this.#error = message;
    this.#box.setAttribute('aria-invalid', String(message !== ''));
    this.#showHint();
  }

  async #apply() {
    clearTimeout(this.#timer);
    this.#asking.abort();
    this.#asking = new AbortController();
    const text = this.#box.value.trim().replace(/\s+/g, ' ');
    try {
      const info = await getInfo(text, this.#asking.signal);
      if (info.stages !== this.app.view.info.stages)
        this.app.change(() => this.app.view.restage(info));
      this.complain('');
      return true;
    } catch (error) {
      this.complain(explain(error) ?? this.#error);
      return false;
    }
  }

  /** The stages that the word at the caret may become, or the options of the one that it is. */
  #advice() {
    const word = this.#box.value.slice(0, this.#box.selectionStart ?? 0).split(' ').pop() ?? '';
    const [name] = word.split(':');
    const fitting = this.#known.filter(
        stage => word.includes(':') ? stage.name === name : name && stage.name.startsWith(name));
    if (fitting.length !== 1) return fitting.map(usage).join('   ·   ');
    const options = fitting[0].options.map(({name, values}) => `${name}=${values}`).join(', ');
    return `${usage(fitting[0])} – ${fitting[0].help}\n${options}`.trim();
  }

  #showHint() {
    const advice = document.activeElement === this.#box ? this.#advice() : '';
    element('stage-error', HTMLElement).textContent = this.#error;
    element('stage-advice', HTMLElement).textContent = advice;
    this.#hint.hidden = !this.#error && !advice;
  }

  /** @param {import('./api.js').Stage[]} stages */
  #list(stages) {
    this.#known = stages;
    const item = (/** @type {string} */ tag, /** @type {string} */ textContent) =>
        Object.assign(document.createElement(tag), {textContent});
    element('stage-list', HTMLElement)
        .append(...stages.flatMap(stage => [item('dt', usage(stage)), item('dd', stage.help)]));
  }
}
