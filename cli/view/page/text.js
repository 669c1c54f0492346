// Numbers, times and lists of channels, to and from text.

/** @param {string} unit */
export function unitName(unit) {
  return unit === 'uV' ? 'µV' : unit;
}

/**
 * @param {number} value
 * @param {number} digits significant ones, at most
 */
export function number(value, digits = 4) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  if (size === Infinity) return rounded < 0 ? '−∞' : '∞';
  const isPlain =
      size === 0 || !Number.isFinite(size) || (size >= 1e-4 && size < 10 ** Math.max(digits, 9));
  return (isPlain ? String(rounded) : rounded.toExponential()).replace('-', '−');
}

/**
 * @param {number} value
 * @param {string} unit
 * @param {number} [digits]
 */
export function quantity(value, unit, digits) {
  return `${number(value, digits)} ${unitName(unit)}`.trim();
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * @param {number} hertz
 * @param {number} [digits]
 */
export function frequency(hertz, digits) {
  const size = Math.abs(hertz);
  if (size >= 1e6) return quantity(hertz / 1e6, 'MHz', digits);
  return size >= 1e3 ? quantity(hertz / 1e3, 'kHz', digits) : quantity(hertz, 'Hz', digits);
}

/** @type {Record<string, number>} */
const SECONDS_IN = {
  h: 3600,
  min: 60,
  s: 1,
  ms: 1e-3,
  µs: 1e-6,
  ns: 1e-9
};

/** @param {number} seconds */
export function duration(seconds) {
  const fits = (/** @type {string} */ unit) =>
      seconds >= SECONDS_IN[unit] * (SECONDS_IN[unit] > 1 ? 2 : 0.9995);
  const unit = Object.keys(SECONDS_IN).find(fits) ?? 'ns';
  return quantity(seconds / SECONDS_IN[unit], unit);
}

/**
 * As "12.5", "3:07.25" or "1:00:05".
 * @param {number} seconds
 * @param {number} step what must be told apart
 */
export function clock(seconds, step) {
  const decimals = Math.min(Math.max(Math.ceil(-Math.log10(step) - 1e-9), 0), 12);
  const [whole, fraction] = seconds.toFixed(decimals).split('.');
  const total = Number(whole);
  const parts = [Math.floor(total / 3600), Math.floor(total / 60) % 60, total % 60];
  const shown = parts.slice(total >= 3600 ? 0 : total >= 60 ? 1 : 2);
  const text = shown.map((part, i) => String(part).padStart(i > 0 ? 2 : 1, '0')).join(':');
  return fraction ? `${text}.${fraction}` : text;
}

/**
 * Reads what clock() and duration() write; NaN for anything else.
 * @param {string} text
 */
export function parseTime(text) {
  const [, digits, unit] = /^\s*([\d.:e+-]+)\s*([a-zµ]*)\s*$/.exec(text) ?? [];
  const value = digits?.split(':').reduce((sum, part) => 60 * sum + Number(part), 0) ?? NaN;
  return value * SECONDS_IN[unit === 'us' ? 'µs' : unit || 's'];
}

/**
 * The least of 1, 2, 5, 10 and so on that is `least` or more.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find(step => step * power >= least * (1 - 1e-9)) ?? 10);
}

/**
 * As "0-15,20".
 * @param {number[]} positions
 */
export function channelList(positions) {
  const items = [];
  for (let first = 0, last = 0; first < positions.length; first = ++last) {
    while (positions[last + 1] === positions[last] + 1) last++;
    items.push(last > first ? `${positions[first]}-${positions[last]}` : `${positions[first]}`);
  }
  return items.join(',');
}

/**
 * Takes names too, and nothing for all. Throws a RangeError that says what is wrong.
 * @param {string} text
 * @param {{name: string}[]} channels
 */
export function parseChannels(text, channels) {
  const items = text.split(',').map(item => item.trim()).filter(item => item);
  if (items.length === 0) return channels.map((_, i) => i);
  const positions = items.flatMap(item => {
    const range = /^(\d+)(?:-(\d+))?$/.exec(item);
    const first = range ? Number(range[1]) : channels.findIndex(each => each.name === item);
    const last = range?.[2] ? Number(range[2]) : first;
    if (first < 0) throw new RangeError(`No channel is named “${item}”.`);
    if (last < first || last >= channels.length)
      throw new RangeError(`“${item}” is not within the channels 0-${channels.length - 1}.`);
    return Array.from({length: last - first + 1}, (_, i) => first + i);
  });
  return [...new Set(positions)];
}
