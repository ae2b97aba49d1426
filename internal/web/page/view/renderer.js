// Keeps a canvas in step with a scene. While the scene changes it shows drafts that are
// coarse enough to be quick, and once it rests it paints the sharp picture between frames.

import { Painter } from "./painter.js";
import { paletteOf, Surface } from "./surface.js";

/** @import {Scene} from "./painter.js" */

const frameMs = 12;
const restMs = 120;
const mostPixels = 2.5e6;
const coarsestStride = 32;

export class Renderer {
  #canvas;
  #scene;
  /** @type {Partial<Record<"draft" | "sharp", Surface>>} */ #surfaces = {};
  /** @type {Painter | null} The sharp picture, once it is on the canvas. */ #shown = null;
  /** How much cheaper than the whole a draft has to be, by the time that the last ones took. */
  #stride = 4;
  /** The scene has changed since the sharp picture was begun. */
  #outdated = false;
  #frame = 0;
  #timer = 0;
  /** Up to here, the strokes that are done are sure to have been painted so. */
  #paintedDone = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   */
  constructor(canvas, scene) {
    this.#canvas = canvas;
    this.#scene = scene;
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.refresh());
  }

  /** Follows a change that somebody is making, at once. */
  redraw() {
    this.#stop();
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draft();
      this.#timer = setTimeout(() => this.#paintSharp(), restMs);
    });
  }

  /** Follows a change that nobody waits for, and leaves the old picture until the new one is whole. */
  refresh() {
    // Starting over for each of a stream of changes would never finish a picture.
    if (this.#shown) this.#paintSharp();
    else this.#outdated = true;
  }

  #paintSharp() {
    this.#stop();
    this.#outdated = false;
    const { widthPx, heightPx } = this.#scene.camera;
    // Twice a plain screen's density smooths the edges.
    const density = Math.min(Math.max(devicePixelRatio, 2), Math.sqrt(mostPixels / (widthPx * heightPx)));
    const painter = new Painter(this.#scene, this.#surface("sharp", density));
    this.#paintedDone = this.#scene.done;
    const work = () => {
      if (!painter.work(performance.now() + frameMs / 2)) {
        this.#timer = setTimeout(work);
        return;
      }
      this.#shown = painter;
      this.#addDone(painter);
      if (this.#outdated) this.#timer = setTimeout(() => this.#paintSharp());
      else this.#canvas.ariaBusy = "false";
    };
    work();
  }

  /** Adds the strokes that have been done since the last picture. */
  advance() {
    if (this.#shown && (this.#scene.done > this.#paintedDone || this.#scene.ball)) this.#addDone(this.#shown);
  }

  /** @param {Painter} painter */
  #addDone(painter) {
    painter.paint(this.#paintedDone, this.#scene.done);
    painter.paintToBall();
    this.#paintedDone = this.#scene.done;
    this.#show(painter);
  }

  #stop() {
    clearTimeout(this.#timer);
    this.#shown = null;
    this.#canvas.ariaBusy = "true";
  }

  #draft() {
    const stride = Math.round(this.#stride);
    const painter = new Painter(this.#scene, this.#surface("draft", stride > coarsestStride / 2 ? 0.5 : 1), stride);
    const startMs = performance.now();
    painter.work(Infinity);
    this.#stride = Math.min(Math.max(this.#stride * Math.sqrt((performance.now() - startMs) / frameMs), 1), coarsestStride);
    this.#show(painter);
  }

  /** @type {(kind: "draft" | "sharp", density: number) => Surface} */
  #surface(kind, density) {
    const { widthPx, heightPx } = this.#scene.camera;
    const [width, height] = [widthPx, heightPx].map((px) => Math.ceil(px * density));
    const old = this.#surfaces[kind];
    return old?.width === width && old.height === height ? old : (this.#surfaces[kind] = new Surface(width, height));
  }

  /** @param {Painter} painter */
  #show(painter) {
    const picture = painter.picture(paletteOf(this.#canvas));
    if (this.#canvas.width !== picture.width || this.#canvas.height !== picture.height) Object.assign(this.#canvas, { width: picture.width, height: picture.height });
    this.#canvas.getContext("2d")?.putImageData(picture, 0, 0);
  }
}
