// The buttons and the boxes for channels and time.

import {timeText} from './axes.js';
import {element} from './canvas.js';
import {GAIN_STEP, ZOOM_STEP} from './gestures.js';
import {channelList, counted, duration, frequency, parseChannels, parseTime} from './text.js';

/** @typedef {import('./app.js').App} App */

/**
 * `take` throws a RangeError for text that it cannot use.
 * @param {App} app
 * @param {string} id
 * @param {(text: string) => void} take
 */
function listenToBox(app, id, take) {
  const box = element(id, HTMLInputElement);
  const complain = (/** @type {string} */ message) => {
    box.setCustomValidity(message);
    box.setAttribute('aria-invalid', String(message !== ''));
  };
  let isDropped = false;  // Escape leaves the box, which counts as a change too
  box.oninput = () => {
    isDropped = false;
    complain('');
  };
  box.onblur = () => app.change(() => complain(''));
  box.onkeydown = event => {
    isDropped = event.key === 'Escape';
  };
  box.onchange = () => {
    if (isDropped) return;
    try {
      app.change(() => take(box.value));
      box.blur();
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      complain(error.message);
      box.reportValidity();
    }
  };
}

/** @param {string} text */
function timeIn(text) {
  const time = parseTime(text);
  if (!Number.isFinite(time)) throw new RangeError('Write a time like 12.5, 3:07 or 200 ms.');
  return time;
}

/** @param {App} app */
export function listenToControls(app) {
  const {view} = app;
  const help = element('help', HTMLDialogElement);
  /** @type {Record<string, () => unknown>} */
  const buttons = {
    'zoom-in': () => view.zoom(1 / ZOOM_STEP),
    'zoom-out': () => view.zoom(ZOOM_STEP),
    'zoom-all': () => view.show(0, view.end),
    'gain-up': () => app.amplify(GAIN_STEP),
    'gain-down': () => app.amplify(1 / GAIN_STEP),
    'gain-fit': () => app.fitGain(),
    'as-traces': () => view.form = 'traces',
    'as-heat': () => view.form = 'heat',
    'spectrum-button': () => view.hasSpectrum = !view.hasSpectrum,
    'help-button': () => help.showModal(),
    'help-close': () => help.close(),
  };
  for (const [id, action] of Object.entries(buttons))
    element(id, HTMLButtonElement).onclick = () => app.change(action);
  listenToBox(app, 'channels', text => {
    view.channels = parseChannels(text, view.info.channels);
    view.form = null;
  });
  listenToBox(app, 'start', text => view.pan(timeIn(text) - view.from));
  listenToBox(app, 'span', text => view.show(view.from, view.from + timeIn(text)));
}

/** @param {import('./view.js').View} view */
export function showControls(view) {
  const {name, channels, sample_rate: rate, samples} = view.info;
  const count = counted(channels.length, 'channel');
  const facts = rate ? [frequency(rate, 7), duration(view.end)] : [counted(samples, 'sample')];
  document.title = `${name} · Sigmill`;
  element('name', HTMLElement).textContent = name;
  element('facts', HTMLElement).textContent = [count, ...facts].join(' · ');
  const texts = {
    channels: channelList(view.channels),
    start: timeText(view, view.from, view.span / 1000),
    span: rate ? duration(view.span) : String(Math.round(view.span)),
  };
  for (const [id, text] of Object.entries(texts)) {
    const box = element(id, HTMLInputElement);
    if (document.activeElement !== box) box.value = text;
  }
  const pressed = {
    'as-traces': !view.isHeat,
    'as-heat': view.isHeat,
    'spectrum-button': view.hasSpectrum
  };
  for (const [id, isPressed] of Object.entries(pressed))
    element(id, HTMLElement).setAttribute('aria-pressed', String(isPressed));
  element('side', HTMLElement).hidden = !view.hasSpectrum;
}
