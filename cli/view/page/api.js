// The server's routes, as docs/viewer.md describes them.

/**
 * @typedef {{name: string, unit: string, kind: string}} Channel
 * @typedef {object} Info
 * @property {string} name
 * @property {string} stages
 * @property {number} samples
 * @property {number | null} sample_rate
 * @property {number | null} centre
 * @property {string} dtype
 * @property {number | null} from
 * @property {number | null} to
 * @property {Channel[]} channels
 *
 * @typedef {{name: string, values: string, default: string | null, help: string}} StageOption
 * @typedef {{name: string, arguments: string | null, help: string, options: StageOption[]}} Stage
 * @typedef {{onset: number, duration: number, text: string | null}} Annotation a gap has no text
 * @typedef {{total: number, annotations: Annotation[]}} Annotations
 * @typedef {Float32Array | Float64Array} Values
 * @typedef {Record<string, string | number>} Parameters
 */

/** The server has said no, and why. */
export class Refusal extends Error {}

export const NO_ANSWER = 'The viewer does not answer. It may have ended, or its SSH tunnel closed.';

const token = new URLSearchParams(location.search).get('token') ?? '';

/** @type {string | null} the command line's, which may be longer than a request's can */
let homeStages = null;

/**
 * @param {string} route
 * @param {Parameters} parameters
 * @param {AbortSignal} [signal]
 */
async function get(route, parameters, signal) {
  const query = new URLSearchParams({token});
  for (const [name, value] of Object.entries(parameters)) query.set(name, String(value));
  if (parameters.stages === homeStages) query.delete('stages');
  const reply = await fetch(`api/${route}?${query}`, {signal});
  if (reply.ok) return reply;
  const body = await reply.json().catch(() => ({error: reply.statusText}));
  throw new Refusal(body.error);
}

/**
 * The signal after the stages that the viewer was started with.
 * @returns {Promise<Info>}
 */
export async function getHomeInfo() {
  const info = await (await get('info', {})).json();
  homeStages = info.stages;
  return info;
}

/**
 * @param {string} stages
 * @param {AbortSignal} [signal]
 * @returns {Promise<Info>}
 */
export async function getInfo(stages, signal) {
  return (await get('info', {stages}, signal)).json();
}

/** @returns {Promise<Stage[]>} */
export async function getStages() {
  return (await get('stages', {})).json();
}

/** @returns {Promise<{built: number, error: string | null}>} */
export async function getProgress() {
  return (await get('progress', {})).json();
}

/**
 * @param {Parameters} parameters
 * @param {AbortSignal} signal
 * @returns {Promise<Annotations>}
 */
export async function getAnnotations(parameters, signal) {
  return (await get('annotations', parameters, signal)).json();
}

/**
 * @param {'view' | 'spectrum'} route
 * @param {Parameters} parameters
 * @param {AbortSignal} signal
 */
export async function getArray(route, parameters, signal) {
  const reply = await get(route, parameters, signal);
  const header = (/** @type {string} */ name) => reply.headers.get(`Sigmill-${name}`) ?? '';
  const bytes = await reply.arrayBuffer();
  const [rows, columns] = header('Shape').split(',').map(Number);
  /** @type {Values} */
  const values = header('Type') === 'float64' ? new Float64Array(bytes) : new Float32Array(bytes);
  const finished = Number(header('Finished'));
  return {rows, columns, values, finished, segments: Number(header('Segments'))};
}

/**
 * What to tell the user; null if the request was only replaced by a newer one.
 * @param {unknown} error
 */
export function explain(error) {
  if (error instanceof Refusal) return error.message;
  if (error instanceof DOMException && error.name === 'AbortError') return null;
  if (error instanceof TypeError && /fetch|network|load/i.test(error.message)) return NO_ANSWER;
  throw error;
}
