// What the page's canvases have in common. They are drawn in device pixels, so lines stay sharp.

/**
 * @typedef {{left: number, top: number, width: number, height: number}} Box
 * @typedef {'paper' | 'bar' | 'rule' | 'grid' | 'ink' | 'faint' | 'trace' | 'other-trace' |
 *     'accent' | 'marked' | 'alarm' | `note-${1 | 2 | 3 | 4 | 5 | 6}`} Colour
 */

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${id}`);
  return found;
}

export class Canvas {
  /** @param {string} id */
  constructor(id) {
    this.element = element(id, HTMLCanvasElement);
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.element.getContext('2d'));
    this.style = getComputedStyle(this.element);
  }

  get width() {
    return this.px(this.element.clientWidth);
  }

  get height() {
    return this.px(this.element.clientHeight);
  }

  /** @param {number} cssPixels */
  px(cssPixels) {
    return Math.round(cssPixels * devicePixelRatio);
  }

  /** @param {Colour} name */
  colour(name) {
    return this.style.getPropertyValue(`--${name}`).trim();
  }

  /** Empties it, at the size that it has now. */
  begin() {
    const {element, pen, width, height} = this;
    if (element.width !== width || element.height !== height)
      Object.assign(element, {width, height});
    pen.clearRect(0, 0, width, height);
    pen.font = `${this.px(11)}px ${this.style.fontFamily}`;
    pen.textBaseline = 'middle';
    pen.lineJoin = 'round';
  }

  /** @param {MouseEvent} event */
  place(event) {
    const {left, top} = this.element.getBoundingClientRect();
    return {
      x: (event.clientX - left) * devicePixelRatio,
      y: (event.clientY - top) * devicePixelRatio
    };
  }

  /**
   * @param {Box} box
   * @param {Colour} colour
   * @param {number} opacity
   */
  fill({left, top, width, height}, colour, opacity = 1) {
    this.pen.fillStyle = this.colour(colour);
    this.pen.globalAlpha = opacity;
    this.pen.fillRect(Math.round(left), Math.round(top), Math.round(width), Math.round(height));
    this.pen.globalAlpha = 1;
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {CanvasTextAlign} align
   * @param {Colour} colour
   */
  write(text, x, y, align, colour = 'faint') {
    this.pen.textAlign = align;
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillText(text, Math.round(x), Math.round(y));
  }

  /**
   * @param {string} text
   * @param {number} room
   */
  shortened(text, room) {
    const fits = (/** @type {string} */ some) => this.pen.measureText(some).width <= room;
    if (fits(text)) return text;
    const characters = [...text.slice(0, 200)];
    while (characters.length > 1 && !fits(`${characters.join('')}…`)) characters.pop();
    return `${characters.join('')}…`;
  }

  /**
   * @param {Box} box
   * @param {() => void} draw
   */
  within({left, top, width, height}, draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(left, top, width, height);
    this.pen.clip();
    draw();
    this.pen.restore();
  }
}

/**
 * A colour written as #rrggbb, as its red, green and blue.
 * @param {string} colour
 */
export function channelsOf(colour) {
  return [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));
}

/**
 * An opaque pixel of an ImageData, on a little-endian machine.
 * @param {number[]} colour
 */
export function packed([red, green, blue]) {
  return (255 << 24 | blue << 16 | green << 8 | red) >>> 0;
}
