// Where the view looks from. It has no perspective, so a millimetre is as long everywhere.

/** @import {Box, Point} from "./model.js" */

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
/** @type {(a: Point, b: Point) => number} */
const dot = (a, b) => a.x * b.x + a.y * b.y + a.z * b.z;

const mostPxPerMm = 120;

export class Camera {
  /** @type {Point} */ centre = { x: 0, y: 0, z: 0 };
  pxPerMm = 1;
  widthPx = 1;
  heightPx = 1;
  yaw = 0;
  /** From -π/2, which looks up at the underside, to π/2. */
  pitch = Math.PI / 2;
  #fittedPxPerMm = 1;

  /** The screen's axes, in the machine's coordinates. */
  get axes() {
    const [sinYaw, cosYaw, sinPitch, cosPitch] = [Math.sin(this.yaw), Math.cos(this.yaw), Math.sin(this.pitch), Math.cos(this.pitch)];
    return {
      right: { x: cosYaw, y: sinYaw, z: 0 },
      down: { x: sinYaw * sinPitch, y: -cosYaw * sinPitch, z: -cosPitch },
      near: { x: sinYaw * cosPitch, y: -cosYaw * cosPitch, z: sinPitch },
    };
  }

  /**
   * Returns a point's place in CSS pixels.
   * @param {Point} point
   */
  project(point) {
    const { right, down } = this.axes;
    /** @param {Point} axis */
    const along = (axis) => this.pxPerMm * (dot(point, axis) - dot(this.centre, axis));
    return { x: this.widthPx / 2 + along(right), y: this.heightPx / 2 + along(down) };
  }

  /**
   * Shows all of a box, from the direction that is set.
   * @param {Box} box
   */
  fit(box) {
    this.frame(box);
    this.#fittedPxPerMm = this.pxPerMm;
  }

  /** @param {Box} box */
  frame({ min, max }) {
    const { right, down } = this.axes;
    /** @param {Point} axis */
    const extentMm = (axis) => Math.max(Math.abs(axis.x) * (max.x - min.x) + Math.abs(axis.y) * (max.y - min.y) + Math.abs(axis.z) * (max.z - min.z), 10);
    this.centre = { x: (min.x + max.x) / 2, y: (min.y + max.y) / 2, z: (min.z + max.z) / 2 };
    this.pxPerMm = 0.93 * Math.min(this.widthPx / extentMm(right), this.heightPx / extentMm(down));
  }

  /** @type {(rightPx: number, downPx: number) => void} */
  turn(rightPx, downPx) {
    const radiansPerPx = 0.01;
    this.yaw -= rightPx * radiansPerPx;
    this.pitch = clamp(this.pitch + downPx * radiansPerPx, -Math.PI / 2, Math.PI / 2);
  }

  /** @type {(rightPx: number, downPx: number) => void} */
  pan(rightPx, downPx) {
    const { right, down } = this.axes;
    for (const axis of /** @type {const} */ (["x", "y", "z"])) this.centre[axis] -= (rightPx * right[axis] + downPx * down[axis]) / this.pxPerMm;
  }

  /** Keeps what is at one place on the screen where it is. */
  zoom(factor = 1, xPx = this.widthPx / 2, yPx = this.heightPx / 2) {
    const [rightPx, downPx] = [xPx - this.widthPx / 2, yPx - this.heightPx / 2];
    this.pan(-rightPx, -downPx);
    this.pxPerMm = clamp(this.pxPerMm * factor, this.#fittedPxPerMm / 3, mostPxPerMm);
    this.pan(rightPx, downPx);
  }
}
