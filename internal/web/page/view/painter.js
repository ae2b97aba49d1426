// One picture of a model, painted a part at a time.

import { Ink } from "./model.js";

/** @import {Camera} from "./camera.js" */
/** @import {Model, Point} from "./model.js" */
/** @import {Surface} from "./surface.js" */

/**
 * @typedef {object} Scene
 * @property {Model} model
 * @property {Camera} camera
 * @property {boolean} flat it is a pattern in sand
 * @property {number} done the points from here on are still to come
 * @property {Point | null} ball where it is on the next stroke
 * @property {number | null} layerZ the one layer to show
 */

const beadMm = 0.46;
const grooveMm = 0.5;
const gridMm = 10;
const sameLayerMm = 0.01;
// A draft leaves out layers, and thickens the rest up to this. With fewer layers than this, it leaves out runs of points.
const thickestDraftPx = 4;
const fewLayers = 16;
const runPoints = 256;

export class Painter {
  #scene;
  #stride;
  /** Rows for X, Y and depth: the factors of a point's X, Y and Z, and an offset. */
  #toPx;
  #pxPerMm;
  #density;
  #next = 0;

  /**
   * @param {Scene} scene
   * @param {Surface} surface
   * @param {number} [stride] for a draft, which is meant to cost so many times less
   */
  constructor(scene, surface, stride = 1) {
    const { camera } = scene;
    this.#scene = scene;
    this.surface = surface;
    this.#stride = stride;
    this.#density = surface.width / camera.widthPx;
    const scale = (this.#pxPerMm = camera.pxPerMm * this.#density);
    const { right, down, near } = camera.axes;
    const { x, y, z } = camera.centre;
    /** @type {(axis: Point, middle: number) => number[]} */
    const row = (axis, middle) => [scale * axis.x, scale * axis.y, scale * axis.z, middle - scale * (axis.x * x + axis.y * y + axis.z * z)];
    this.#toPx = Float64Array.from([...row(right, surface.width / 2), ...row(down, surface.height / 2), ...row(near, 0)]);
    surface.clear();
    this.#paintGround();
  }

  /**
   * Goes on until the picture is whole, which it reports, or until a time.
   * @param {number} untilMs
   */
  work(untilMs) {
    const [chunk, { model }] = [8 * runPoints, this.#scene];
    for (; this.#next < model.count && performance.now() < untilMs; this.#next = Math.min(this.#next + chunk, model.count)) {
      this.paint(this.#next, this.#next + chunk);
    }
    return this.#next >= model.count;
  }

  /** @param {Uint32Array} palette */
  picture(palette) {
    return this.surface.compose(palette, this.#scene.flat ? Infinity : 1.5 * this.#pxPerMm + (this.#stride > 1 ? 4 * thickestDraftPx : 4));
  }

  /**
   * Paints the strokes that end at some of the points.
   * @type {(from: number, to: number) => void}
   */
  paint(from, to) {
    const { model, camera, layerZ } = this.#scene;
    const { layers } = model;
    const layerPx = (layers[layers.length >> 1]?.heightMm ?? 1) * this.#pxPerMm;
    const [layerStride, runStride] = layers.length < fewLayers ? [1, this.#stride] : [Math.max(Math.min(this.#stride, Math.floor(thickestDraftPx / layerPx)), 1), 1];
    for (let n = Math.max(layers.findLastIndex((layer) => layer.start <= from), 0); layers[n]?.start < to; n++) {
      const { start, z, heightMm } = layers[n];
      const chosen = layerZ !== null && Math.abs(z - layerZ) < sameLayerMm;
      if ((layers.length - 1 - n) % layerStride !== 0 && !chosen) continue;
      const widthMm = chosen ? beadMm : Math.max(beadMm, 1.1 * heightMm * layerStride * Math.cos(camera.pitch));
      const ink = layerZ === null || chosen ? Ink.none : z < layerZ ? Ink.below : Ink.faint;
      this.#paintLayer(Math.max(from, start), Math.min(to, layers[n + 1]?.start ?? model.count), runStride, widthMm, ink, chosen ? 2 + layerStride * layerPx : 0);
    }
  }

  /** Paints as much of the next stroke as a table's ball has drawn. */
  paintToBall() {
    const { model: { xyz, inks }, done, ball } = this.#scene;
    if (ball && done > 0 && inks[done]) this.#paintInSand({ x: xyz[3 * done - 3], y: xyz[3 * done - 2] }, ball, inks[done]);
  }

  /** @type {(from: {x: number, y: number}, to: {x: number, y: number}, ink: number) => void} */
  #paintInSand(from, to, ink) {
    const m = this.#toPx;
    const radius = Math.max((grooveMm / 2) * this.#pxPerMm, 0.6 * this.#density, 0.6) + (ink >= Ink.edge ? this.#density : 0);
    this.surface.stroke(m[0] * from.x + m[1] * from.y + m[3], m[4] * from.x + m[5] * from.y + m[7], ink, m[0] * to.x + m[1] * to.y + m[3], m[4] * to.x + m[5] * to.y + m[7], ink, radius, ink, 0);
  }

  /** @type {(from: number, to: number, runStride: number, widthMm: number, onlyInk: number, liftPx: number) => void} */
  #paintLayer(from, to, runStride, widthMm, onlyInk, liftPx) {
    const { model: { xyz, inks }, camera, flat, done } = this.#scene;
    const { surface } = this;
    const [ax, ay, az, a, bx, by, bz, b, cx, cy, cz, c] = this.#toPx;
    const radius = Math.max((widthMm / 2) * this.#pxPerMm, 0.75);
    const [sinYaw, cosYaw] = [Math.sin(camera.yaw), Math.cos(camera.yaw)];
    // Strokes too short to tell apart are laid as one.
    const shortMm2 = ((this.#stride > 1 ? thickestDraftPx : 1) / this.#pxPerMm) ** 2;
    for (let i = from; i < to; i++) {
      if (inks[i] === Ink.none || (runStride > 1 && Math.floor(i / runPoints) % runStride !== 0)) continue;
      const x0 = xyz[3 * i - 3], y0 = xyz[3 * i - 2], z0 = xyz[3 * i - 1];
      while (i + 1 < to && i + 1 !== done && inks[i + 1] === inks[i] && (xyz[3 * i + 3] - x0) ** 2 + (xyz[3 * i + 4] - y0) ** 2 < shortMm2) i++;
      const x1 = xyz[3 * i], y1 = xyz[3 * i + 1], z1 = xyz[3 * i + 2];
      const ink = i >= done ? Ink.faint : onlyInk || inks[i];
      if (flat) {
        this.#paintInSand({ x: x0, y: y0 }, { x: x1, y: y1 }, ink);
        continue;
      }
      const u0 = ax * x0 + ay * y0 + az * z0 + a, v0 = bx * x0 + by * y0 + bz * z0 + b;
      const u1 = ax * x1 + ay * y1 + az * z1 + a, v1 = bx * x1 + by * y1 + bz * z1 + b;
      // A wall is lit from the viewer's left, by the way that its beads run.
      const across = (x1 - x0) * cosYaw + (y1 - y0) * sinYaw, away = (y1 - y0) * cosYaw - (x1 - x0) * sinYaw;
      const facing = (0.7 * Math.abs(across) - 0.7 * (across < 0 ? -away : away)) / (Math.sqrt(across * across + away * away) + 1e-9);
      const light = ink >= Ink.fine ? 0.9 + 0.1 * facing : 0.73 + 0.27 * facing;
      surface.stroke(u0, v0, cx * x0 + cy * y0 + cz * z0 + c + liftPx, u1, v1, cx * x1 + cy * y1 + cz * z1 + c + liftPx, radius, ink, light);
    }
  }

  /** Paints a table's limit, or a grid on the bed under the part. */
  #paintGround() {
    const { model, flat } = this.#scene;
    if (flat) {
      model.outline.forEach((from, i, all) => this.#paintInSand(from, all[(i + 1) % all.length], Ink.below));
      return;
    }
    const [ax, ay, , a, bx, by, , b] = this.#toPx;
    /** @type {(x0: number, y0: number, x1: number, y1: number) => void} */
    const line = (x0, y0, x1, y1) => {
      this.surface.stroke(ax * x0 + ay * y0 + a, bx * x0 + by * y0 + b, 0, ax * x1 + ay * y1 + a, bx * x1 + by * y1 + b, 0, 0.6 * this.#density, Ink.faint, 0);
    };
    const { min, max } = model.bounds;
    const stepMm = gridMm * Math.ceil(Math.max(max.x - min.x, max.y - min.y, 1) / (40 * gridMm));
    const [left, front] = [min.x, min.y].map((mm) => stepMm * Math.floor(mm / stepMm - 0.5));
    const [right, back] = [max.x, max.y].map((mm) => stepMm * Math.ceil(mm / stepMm + 0.5));
    for (let x = left; x <= right; x += stepMm) line(x, front, x, back);
    for (let y = front; y <= back; y += stepMm) line(left, y, right, y);
  }
}
