// Pixels with a depth, on which strokes are laid as round beads. This needs no WebGL,
// which many kiosks and remote desktops lack or emulate at seconds a frame.

import { Ink, inkNames } from "./model.js";

const shades = 32;

/**
 * Returns the pixel for each ink and shade, and the background for no ink.
 * @param {Element} element whose style has the inks
 */
export function paletteOf(element) {
  const style = getComputedStyle(element);
  const bytes = new Uint8Array(4 * shades * inkNames.length);
  inkNames.forEach((name, ink) => {
    const channels = (style.getPropertyValue(`--ink-${name}`).match(/\w\w/g) ?? []).map((hex) => parseInt(hex, 16));
    for (let shade = 0; shade < shades; shade++) {
      bytes.set([...channels.map((value) => Math.round((value * (shade + 1)) / shades)), 255], 4 * (ink * shades + shade));
    }
  });
  return new Uint32Array(bytes.buffer);
}

export class Surface {
  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.image = new ImageData(width, height);
    /** The nearest bead's depth, and its place in the palette. */
    this.depths = new Float32Array(width * height);
    this.colours = new Uint16Array(width * height);
    /** The highest ink that shows whatever its depth: faintly where there is no bead, and as a tint through one. */
    this.ghosts = new Uint8Array(width * height);
  }

  clear() {
    this.depths.fill(-Infinity);
    this.colours.fill(0);
    this.ghosts.fill(0);
  }

  /**
   * Lays a stroke between two places, each with its depth. All are in pixels. Light is from 0 to 1, and 0 leaves the ink flat.
   * @type {(x0: number, y0: number, d0: number, x1: number, y1: number, d1: number, radius: number, ink: number, light: number) => void}
   */
  stroke(x0, y0, d0, x1, y1, d1, radius, ink, light) {
    const { width, height, depths, colours, ghosts } = this;
    // It steps along the longer axis u, and fills across it along v.
    const steep = Math.abs(y1 - y0) > Math.abs(x1 - x0);
    const u0 = steep ? y0 : x0, du = steep ? y1 - y0 : x1 - x0, uStep = steep ? width : 1, uLast = (steep ? height : width) - 1;
    const v0 = steep ? x0 : y0, dv = steep ? x1 - x0 : y1 - y0, vStep = steep ? 1 : width, vLast = (steep ? width : height) - 1;
    if (Math.max(v0, v0 + dv) < -radius || Math.min(v0, v0 + dv) > vLast + radius) return;
    const slope = du === 0 ? 0 : dv / du, reach = radius * Math.sqrt(1 + slope * slope);
    const perLength2 = 1 / (du * du + dv * dv + 1e-9), perRadius2 = 1 / (radius * radius), dd = d1 - d0;
    const solid = ink !== Ink.faint, showsThrough = !solid || ink >= Ink.waves;
    const colour = ink * shades, shade = (light || 1) * (shades - 1);
    // A rounded edge on a bead of a few pixels would only be moiré.
    const rounding = light === 0 ? 0 : shade * Math.min(Math.max((radius - 2) / 8, 0), 0.6), bulge = light === 0 ? 0 : radius;
    const uEnd = Math.min(Math.floor(Math.max(u0, u0 + du) + radius), uLast);
    for (let u = Math.max(Math.ceil(Math.min(u0, u0 + du) - radius), 0); u <= uEnd; u++) {
      const pu = u - u0, middle = v0 + slope * pu, vEnd = Math.min(Math.floor(middle + reach), vLast);
      for (let v = Math.max(Math.ceil(middle - reach), 0); v <= vEnd; v++) {
        const pv = v - v0;
        let along = (pu * du + pv * dv) * perLength2;
        along = along < 0 ? 0 : along > 1 ? 1 : along;
        const eu = pu - along * du, ev = pv - along * dv, off2 = (eu * eu + ev * ev) * perRadius2;
        if (off2 > 1) continue;
        const at = u * uStep + v * vStep, depth = d0 + along * dd + bulge * (1 - off2);
        if (showsThrough && ghosts[at] < ink) ghosts[at] = ink;
        if (solid && depth >= depths[at]) {
          depths[at] = depth;
          colours[at] = colour + ((shade - rounding * off2) | 0);
        }
      }
    }
  }

  /**
   * Returns the picture. Where the depth drops by more than stepPx it gets a darker line, which tells near from far.
   * @type {(palette: Uint32Array, stepPx: number) => ImageData}
   */
  compose(palette, stepPx) {
    const { width, depths, colours, ghosts } = this;
    const pixels = new Uint32Array(this.image.data.buffer);
    const first = 2 * width, last = pixels.length - first;
    for (let at = 0; at < pixels.length; at++) {
      const ghost = ghosts[at] * shades + shades - 1;
      let colour = colours[at];
      if (colour === 0) {
        pixels[at] = palette[ghost];
        continue;
      }
      const hidden = depths[at] + stepPx;
      if (at >= first && at < last && (depths[at - 2] > hidden || depths[at + 2] > hidden || depths[at - first] > hidden || depths[at + first] > hidden)) {
        colour -= (colour % shades) >> 2;
      }
      const tinted = ghosts[at] >= Ink.waves && colour < ghosts[at] * shades;
      pixels[at] = tinted ? ((palette[colour] & 0xfefefefe) >>> 1) + ((palette[ghost] & 0xfefefefe) >>> 1) + 0x01000000 : palette[colour];
    }
    return this.image;
  }
}
