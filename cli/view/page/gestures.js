// The mouse and the keys. Each changes the view, and then tells the app.

import {element} from './canvas.js';
import {clamp} from './view.js';

/** @typedef {import('./app.js').App} App */

export const ZOOM_STEP = 2;
export const GAIN_STEP = Math.SQRT2;
const CLICK_PIXELS = 4;  // a press that moves less is a click
const NEIGHBOURS = 32;

/**
 * Calls `move` as the pointer that was pressed moves, and `end` once it is let go.
 * @param {HTMLElement} surface
 * @param {PointerEvent} press
 * @param {(event: PointerEvent) => void} move
 * @param {(event: PointerEvent) => void} [end]
 */
function follow(surface, press, move, end) {
  const over = new AbortController();
  const finish = (/** @type {PointerEvent} */ event) => {
    over.abort();
    end?.(event);
  };
  surface.setPointerCapture(press.pointerId);
  surface.addEventListener('pointermove', move, over);
  surface.addEventListener('pointerup', finish, over);
  surface.addEventListener('pointercancel', finish, over);
}

/**
 * Pans, picks a stretch to zoom to, or marks a channel.
 * @param {App} app
 * @param {HTMLElement} surface
 * @param {PointerEvent} press
 */
function dragPlot(app, surface, press) {
  const {plot, view} = app;
  const start = plot.canvas.place(press);
  const {from, span} = view;
  let hasMoved = false;
  if (press.shiftKey) plot.anchor = plot.area.left + plot.shareAt(start.x) * plot.area.width;
  follow(surface, press, event => {
    hasMoved ||= Math.abs(event.clientX - press.clientX) > CLICK_PIXELS;
    if (!hasMoved || press.shiftKey) return;
    const shift = (start.x - plot.canvas.place(event).x) / plot.area.width * span;
    surface.classList.add('dragged');
    app.change(() => view.show(from + shift, from + shift + span));
  }, event => app.change(() => {
    const [a, b] = [start, plot.canvas.place(event)].map(point => plot.timeAt(point.x));
    const channel = plot.rowAt(start.y)?.row.channel ?? null;
    if (!hasMoved)
      view.marked = channel === view.marked ? null : channel;
    else if (press.shiftKey)
      view.show(Math.min(a, b), Math.max(a, b));
    plot.anchor = null;
    surface.classList.remove('dragged');
  }));
}

/**
 * @param {App} app
 * @param {WheelEvent} event
 */
function turnWheel(app, event) {
  const {plot, view} = app;
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33;
  const [across, down] =
      [event.deltaX, event.deltaY].map(delta => clamp(delta * pixels, -600, 600));
  const {x} = plot.canvas.place(event);
  if (event.altKey)
    app.amplify(2 ** (-(down || across) / 300));
  else if (event.shiftKey || Math.abs(across) > Math.abs(down))
    view.pan((across || down) * devicePixelRatio / plot.area.width * view.span);
  else if (x < plot.area.left)
    view.shiftChannels(Math.sign(down) * Math.ceil(Math.abs(down) * view.channels.length / 1000));
  else  // a pinch comes as small steps with Ctrl
    view.zoom(2 ** (down / (event.ctrlKey ? 70 : 240)), plot.shareAt(x));
}

/**
 * Goes to the channels around the one that was hit, or from a few back to all.
 * @param {App} app
 * @param {MouseEvent} event
 */
function toggleNeighbours({plot, view}, event) {
  const all = view.info.channels.map((_, i) => i);
  const hit = plot.rowAt(plot.canvas.place(event).y)?.row.channel;
  if (hit === undefined) return;
  const count = view.channels.length < all.length ? all.length :
      all.length > NEIGHBOURS                     ? NEIGHBOURS :
                                                    1;
  const first = clamp(hit - Math.floor(count / 2), 0, all.length - count);
  view.channels = all.slice(first, first + count);
  view.marked = hit;
  view.form = null;
}

/** @param {App} app */
function listenToPlot(app) {
  const surface = element('plot', HTMLElement);
  const {plot} = app;
  surface.onpointerdown = event => event.button === 0 && dragPlot(app, surface, event);
  surface.onpointermove = event => app.point(plot.canvas.place(event));
  surface.onpointerleave = () => app.point(null);
  surface.ondblclick = event => app.change(() => toggleNeighbours(app, event));
  surface.addEventListener('wheel', event => {
    event.preventDefault();
    app.change(() => turnWheel(app, event));
  }, {passive: false});
}

/** @param {App} app */
function listenToStrip(app) {
  const surface = element('strip', HTMLElement);
  const {overview, view} = app;
  const timeOf = (/** @type {MouseEvent} */ event) =>
      overview.timeAt(overview.canvas.place(event).x);
  surface.onpointerdown = press => {
    const start = timeOf(press);
    const grip = start >= view.from && start <= view.to ? start - view.from : view.span / 2;
    const move = (/** @type {PointerEvent} */ event) => app.change(() => {
      const now = timeOf(event);
      if (press.shiftKey)
        view.show(Math.max(Math.min(start, now), 0), Math.min(Math.max(start, now), view.end));
      else
        view.pan(now - grip - view.from);
    });
    if (!press.shiftKey) move(press);
    follow(surface, press, move);
  };
  surface.addEventListener('wheel', event => {
    event.preventDefault();
    app.change(() => view.zoom(ZOOM_STEP ** (Math.sign(event.deltaY) / 2)));
  }, {passive: false});
}

/**
 * @param {App} app
 * @param {boolean} isShifted
 * @returns {Record<string, () => unknown>}
 */
function keysOf(app, isShifted) {
  const {view} = app;
  const stride = view.span * (isShifted ? 1 : 0.2);
  const edit = (/** @type {string} */ id) => () => {
    element(id, HTMLInputElement).focus();
    if (id !== 'stages') element(id, HTMLInputElement).select();
  };
  return {
    arrowleft: () => view.pan(-stride),
    arrowright: () => view.pan(stride),
    arrowup: () => view.shiftChannels(-1),
    arrowdown: () => view.shiftChannels(1),
    pageup: () => view.shiftChannels(-view.channels.length),
    pagedown: () => view.shiftChannels(view.channels.length),
    home: () => view.pan(-view.end),
    end: () => view.pan(view.end),
    '0': () => view.show(0, view.end),
    '+': () => view.zoom(1 / ZOOM_STEP),
    '=': () => view.zoom(1 / ZOOM_STEP),
    '-': () => view.zoom(ZOOM_STEP),
    ']': () => app.amplify(GAIN_STEP),
    '[': () => app.amplify(1 / GAIN_STEP),
    a: () => app.fitGain(),
    h: () => view.form = view.isHeat ? 'traces' : 'heat',
    s: () => view.hasSpectrum = !view.hasSpectrum,
    n: () => app.annotations.jump(1),
    p: () => app.annotations.jump(-1),
    t: () => view.hasAnnotations = !view.hasAnnotations,
    escape: () => view.marked = null,
    '/': edit('stages'),
    c: edit('channels'),
    g: edit('start'),
    '?': () => element('help', HTMLDialogElement).showModal(),
  };
}

/** @param {App} app */
export function listenToGestures(app) {
  listenToPlot(app);
  listenToStrip(app);
  document.onkeydown = event => {
    if (event.target instanceof HTMLInputElement) {
      if (event.key === 'Escape') event.target.blur();
      return;
    }
    // Some keyboards need AltGr for the brackets, and report it as Ctrl with Alt.
    const isShortcut =
        event.metaKey || (event.ctrlKey !== event.altKey && !'[]'.includes(event.key));
    const action = keysOf(app, event.shiftKey)[event.key.toLowerCase()];
    if (!action || isShortcut || element('help', HTMLDialogElement).open) return;
    event.preventDefault();
    app.change(action);
  };
}
