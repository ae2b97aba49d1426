// @ts-check
// The live path. New strokes are added to the canvas over a few frames, and it
// is cleared only when the view changes, so a frame's cost does not grow with the job.

import { byId, find } from "./dom.js";

/**
 * @typedef {{x: number, y: number, ink: string}} Point ink is that of the stroke that ends here, or empty
 * @typedef {{minX: number, minY: number, maxX: number, maxY: number}} Box
 */

const pointBytes = 10;
const mostStrokesPerFrame = 3000;
// An update is drawn over about the time until the next.
const catchUpMs = 250;
const frameMs = 33;
const marginPx = 14;
// By classify.Kind. The kinds after these are overhangs, inked by their risk.
const inks = ["", "plain", "edge", "outside", "", "plain"];

/**
 * @param {string} packed
 * @returns {Point[]}
 */
function unpack(packed) {
  const text = atob(packed);
  const data = new DataView(new ArrayBuffer(text.length));
  for (let i = 0; i < text.length; i++) data.setUint8(i, text.charCodeAt(i));
  const points = [];
  for (let at = 0; at < text.length; at += pointBytes) {
    const ink = inks[data.getUint8(at + 8)] ?? `risk-${Math.min(4, Math.floor(data.getUint8(at + 9) / 20))}`;
    points.push({ x: data.getFloat32(at, true), y: data.getFloat32(at + 4, true), ink });
  }
  return points;
}

/** @returns {Box} */
const emptyBox = () => ({ minX: Infinity, minY: Infinity, maxX: -Infinity, maxY: -Infinity });
/** @param {Box} box */
const size = (box) => Math.max(box.maxX - box.minX, box.maxY - box.minY, 1);
/** @type {(outer: Box, inner: Box) => boolean} */
const holds = (outer, inner) => outer.minX <= inner.minX && outer.minY <= inner.minY && outer.maxX >= inner.maxX && outer.maxY >= inner.maxY;

/** @type {(box: Box, point: Point) => void} */
function include(box, { x, y }) {
  box.minX = Math.min(box.minX, x);
  box.minY = Math.min(box.minY, y);
  box.maxX = Math.max(box.maxX, x);
  box.maxY = Math.max(box.maxY, y);
}

/** @type {(box: Box, points: Point[], from: number) => void} */
function includeStrokes(box, points, from) {
  for (let i = Math.max(from, 1); i < points.length; i++) {
    if (!points[i].ink) continue;
    include(box, points[i - 1]);
    include(box, points[i]);
  }
}

export class PathView {
  #canvas = find("path", HTMLCanvasElement);
  #pen = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
  #head = byId("head");
  /** @type {Point[]} */ #points = [];
  /** @type {Point[]} */ #outline = [];
  /** @type {Point[]} */ #below = [];
  #content = emptyBox();
  #view = emptyBox();
  #toPx = { scale: 1, x: 0, y: 0 };
  #drawn = 0;
  #deadline = 0;
  #lastFrame = 0;
  #animating = false;
  #calm = matchMedia("(prefers-reduced-motion: reduce)");

  constructor() {
    new ResizeObserver(() => this.#redraw()).observe(this.#canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
  }

  /**
   * @param {import("./api.js").PathUpdate} update
   * @param {boolean} isNextLayer whether a restart leaves the old path showing faintly
   */
  update(update, isNextLayer) {
    if (update.restart) this.#restart(unpack(update.outline ?? ""), isNextLayer);
    const known = this.#points.length;
    for (const point of unpack(update.points)) this.#points.push(point);
    includeStrokes(this.#content, this.#points, known);
    byId("no-path").hidden = this.#points.length + this.#below.length > 1;

    if (this.#refit() || update.restart) {
      this.#redraw();
    } else {
      this.#animate(this.#calm.matches ? 0 : catchUpMs);
    }
  }

  /** @type {(outline: Point[], isNextLayer: boolean) => void} */
  #restart(outline, isNextLayer) {
    this.#below = isNextLayer ? this.#points : [];
    this.#points = [];
    this.#outline = outline;
    this.#content = emptyBox();
    for (const point of outline) include(this.#content, point);
    includeStrokes(this.#content, this.#below, 0);
  }

  /** Moves the view only if the content has left it or shrunk well inside it. */
  #refit() {
    const content = this.#content;
    if (content.minX > content.maxX || (holds(this.#view, content) && size(this.#view) < 1.6 * size(content))) return false;
    const slack = size(content) * (this.#outline.length ? 0.005 : 0.08);
    this.#view = { minX: content.minX - slack, minY: content.minY - slack, maxX: content.maxX + slack, maxY: content.maxY + slack };
    return true;
  }

  #redraw() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const { minX, minY, maxX, maxY } = this.#view;
    const density = Math.min(devicePixelRatio, 2);
    this.#canvas.width = width * density;
    this.#canvas.height = height * density;
    this.#pen.scale(density, density);
    const scale = Math.min((width - 2 * marginPx) / (maxX - minX), (height - 2 * marginPx) / (maxY - minY));
    this.#toPx = { scale, x: width / 2 - (scale * (minX + maxX)) / 2, y: height / 2 + (scale * (minY + maxY)) / 2 };

    const outline = [...this.#outline, ...this.#outline.slice(0, 1)];
    this.#stroke(outline, 0, outline.length, () => "outline");
    this.#stroke(this.#below, 0, Math.min(this.#below.length, 2 * mostStrokesPerFrame), (point) => point.ink && "below");
    this.#drawn = 0;
    this.#drawUpTo(this.#points.length);
    this.#animate(0);
  }

  /** @param {number} withinMs */
  #animate(withinMs) {
    this.#deadline = performance.now() + withinMs;
    if (this.#animating || this.#drawn === this.#points.length) return;
    this.#animating = true;
    requestAnimationFrame((now) => this.#frame(now));
  }

  /** @param {number} now */
  #frame(now) {
    const framesLeft = Math.max(1, (this.#deadline - now) / frameMs);
    if (framesLeft === 1 || now - this.#lastFrame >= frameMs) {
      this.#lastFrame = now;
      this.#drawUpTo(this.#drawn + Math.ceil((this.#points.length - this.#drawn) / framesLeft));
    }
    this.#animating = this.#drawn < this.#points.length;
    if (this.#animating) requestAnimationFrame((next) => this.#frame(next));
  }

  /** @param {number} wanted */
  #drawUpTo(wanted) {
    const end = Math.min(wanted, this.#drawn + mostStrokesPerFrame);
    this.#stroke(this.#points, this.#drawn, end, (point) => point.ink);
    this.#drawn = end;
    this.#canvas.dataset.drawn = String(end);
    this.#head.hidden = end < 2;
    if (end >= 2) this.#head.style.translate = this.#place(this.#points[end - 1]).map((px) => `${px}px`).join(" ");
  }

  /** @type {(point: Point) => [number, number]} */
  #place({ x, y }) {
    return [this.#toPx.x + x * this.#toPx.scale, this.#toPx.y - y * this.#toPx.scale];
  }

  /** @type {(points: Point[], from: number, to: number, inkOf: (point: Point) => string) => void} */
  #stroke(points, from, to, inkOf) {
    /** @type {Map<string, Path2D>} */
    const paths = new Map();
    let previous = "";
    for (let i = Math.max(from, 1); i < to; i++) {
      const ink = inkOf(points[i]);
      if (ink) {
        const path = paths.get(ink) ?? new Path2D();
        paths.set(ink, path);
        if (ink !== previous) path.moveTo(...this.#place(points[i - 1]));
        path.lineTo(...this.#place(points[i]));
      }
      previous = ink;
    }
    const style = getComputedStyle(this.#canvas);
    this.#pen.lineJoin = "bevel";
    this.#pen.lineCap = "round";
    for (const [ink, path] of paths) {
      this.#pen.strokeStyle = style.getPropertyValue(`--ink-${ink}`);
      this.#pen.lineWidth = this.#widthPx(ink);
      this.#pen.stroke(path);
    }
  }

  /** @param {string} ink */
  #widthPx(ink) {
    const beadMm = 0.32; // a little under a real bead, so that neighbours stay apart
    if (!this.#outline.length) return Math.min(Math.max(beadMm * this.#toPx.scale, 1), 8);
    return ink === "plain" ? 1 : 3;
  }
}
