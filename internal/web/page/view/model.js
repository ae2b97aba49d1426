// A job's path, as the view draws it.

/** What a stroke is drawn with. Each has its --ink-NAME in the style sheet, and a later one shows over an earlier. */
export const inkNames = ["none", "faint", "below", "plain", "support", "fine", "edge", "outside", "waves", "rough", "fails"];
export const Ink = Object.fromEntries(inkNames.map((name, index) => [name, index]));

/** @param {number} risk */
const inkOfRisk = (risk) => (risk < 35 ? Ink.fine : risk < 70 ? Ink.rough : Ink.fails);
// By shape.Ink, and by classify.Kind. What neither lists is an overhang.
const shapeInks = [Ink.none, Ink.plain, Ink.edge, Ink.outside, undefined, Ink.waves, Ink.support];
const kindInks = [Ink.none, Ink.plain, Ink.edge, Ink.outside, Ink.none, Ink.plain, undefined, undefined, undefined, Ink.waves];

const sameLayerMm = 0.039;
const bedLayersMm = 0.55;

/**
 * @typedef {{x: number, y: number, z: number}} Point
 * @typedef {{min: Point, max: Point}} Box
 * @typedef {{start: number, z: number, heightMm: number, number: number}} Layer its points run up to the next one's start
 */

/** @returns {Box} */
const emptyBox = () => ({ min: { x: Infinity, y: Infinity, z: 0 }, max: { x: -Infinity, y: -Infinity, z: 0 } });

/** @type {(box: Box, x: number, y: number, z: number) => void} */
function grow({ min, max }, x, y, z) {
  if (x < min.x) min.x = x;
  if (x > max.x) max.x = x;
  if (y < min.y) min.y = y;
  if (y > max.y) max.y = y;
  if (z > max.z) max.z = z;
}

/**
 * Calls visit for each point of a path message.
 * @type {(base64: string, visit: (x: number, y: number, ink: number) => void) => void}
 */
function unpack(base64, visit) {
  const data = new DataView(Uint8Array.from(atob(base64), (char) => char.charCodeAt(0)).buffer);
  for (let at = 0; at < data.byteLength; at += 10) {
    visit(data.getFloat32(at, true), data.getFloat32(at + 4, true), kindInks[data.getUint8(at + 8)] ?? inkOfRisk(data.getUint8(at + 9)));
  }
}

export class Model {
  count = 0;
  /** X, Y and Z of each point. */
  xyz = new Float32Array(0);
  /** Of the stroke that ends at each point. */
  inks = new Uint8Array(0);
  /** How many of the job's commands have run at each point. */
  commands = new Uint32Array(0);
  /** @type {Layer[]} */ layers = [];
  /** @type {Point[]} A table's limit. */ outline = [];
  /** @type {Set<number>} */ usedInks = new Set();
  /** Changes when points are taken away. */
  edition = 0;
  #all = emptyBox();
  #aboveBed = emptyBox();
  #live = { z: 0, number: 0 };

  /** @param {ArrayBuffer} shape an upload's, as package shape lays it out */
  static fromShape(shape) {
    const model = new Model();
    const data = new DataView(shape);
    model.#reserve(Math.floor(shape.byteLength / 16));
    for (let at = 0; at + 16 <= shape.byteLength; at += 16) {
      const ink = shapeInks[data.getUint8(at + 10)] ?? inkOfRisk(data.getUint8(at + 11));
      model.commands[model.count] = data.getUint32(at + 12, true);
      model.#push(data.getFloat32(at, true), data.getFloat32(at + 4, true), data.getUint16(at + 8, true) / 50, ink);
    }
    return model;
  }

  /** @param {import("../api.js").PathUpdate} update of the live path */
  follow({ restart, points, outline, layer = 0, z = 0 }) {
    if (restart) {
      this.#dropFrom(layer);
      this.#live = { z, number: layer };
      this.outline = [];
      unpack(outline ?? "", (x, y) => this.outline.push({ x, y, z: 0 }));
    }
    unpack(points, (x, y, ink) => this.#push(x, y, this.#live.z, ink));
  }

  /** @param {number} layerNumber */
  #dropFrom(layerNumber) {
    const first = this.layers.findIndex((layer) => layer.number >= layerNumber);
    if (first < 0) return;
    this.count = this.layers[first].start;
    this.layers.length = first;
    this.edition++;
    if (first > 0) return;
    [this.#all, this.#aboveBed, this.count] = [emptyBox(), emptyBox(), 0];
    this.usedInks.clear();
  }

  /** @param {number} capacity */
  #reserve(capacity) {
    const [xyz, inks] = [new Float32Array(3 * capacity), new Uint8Array(capacity)];
    xyz.set(this.xyz);
    inks.set(this.inks);
    Object.assign(this, { xyz, inks, commands: new Uint32Array(capacity) });
  }

  /** @type {(x: number, y: number, z: number, ink: number) => void} */
  #push(x, y, z, ink) {
    const i = this.count++;
    if (i === this.inks.length) this.#reserve(Math.max(1024, 2 * i));
    const { xyz, inks } = this;
    xyz[3 * i] = x;
    xyz[3 * i + 1] = y;
    xyz[3 * i + 2] = z;
    inks[i] = i > 0 ? ink : Ink.none;
    if (!inks[i]) return;
    if (ink !== inks[i - 1]) this.usedInks.add(ink);
    const last = this.layers[this.layers.length - 1];
    if (!last || Math.abs(z - last.z) > sameLayerMm) {
      // A path that has been thinned has fewer, taller layers.
      const heightMm = last && z > last.z ? Math.min(z - last.z, 4) : 0.2;
      this.layers.push({ start: i, z, heightMm, number: this.#live.number });
    }
    grow(this.#all, x, y, z);
    if (z > bedLayersMm) grow(this.#aboveBed, x, y, z);
  }

  /** The box to look at: the table, or the part without its purge line. */
  get bounds() {
    const box = structuredClone(this.#aboveBed.max.z > 0 ? this.#aboveBed : this.#all);
    for (const { x, y } of this.outline) grow(box, x, y, 0);
    return box.min.x <= box.max.x ? box : { min: { x: 0, y: 0, z: 0 }, max: { x: 1, y: 1, z: 0 } };
  }

  /** The heights that have a layer, from the bed up. Objects that are printed in turn share theirs. */
  get heights() {
    return this.layers.map((layer) => layer.z).sort((a, b) => a - b).filter((z, i, all) => i === 0 || z > all[i - 1]);
  }

  /**
   * Returns how many points there are up to a command of an upload.
   * @param {number} command
   */
  countAt(command) {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = this.commands[middle] <= command ? [middle + 1, high] : [low, middle];
    }
    return low;
  }

  /**
   * Returns how many points lie behind a machine that is at a place on one of the last strokes that it was sent,
   * or undefined if it is on none of them.
   * @type {(place: {x: number, y: number}, from: number, sent: number) => number | undefined}
   */
  countBehind({ x, y }, from, sent) {
    const [mostHeld, nearMm, xyz] = [2000, 0.5, this.xyz];
    for (let i = Math.max(1, from, sent - mostHeld); i < sent; i++) {
      const [ax, ay] = [xyz[3 * i - 3], xyz[3 * i - 2]];
      const [dx, dy] = [xyz[3 * i] - ax, xyz[3 * i + 1] - ay];
      const along = Math.min(Math.max(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0), 1);
      if (Math.hypot(ax + along * dx - x, ay + along * dy - y) < nearMm) return i;
    }
    return undefined;
  }
}
