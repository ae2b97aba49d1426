// The view of a part or a pattern, with its buttons, layer slider, pins and legend.

import { find, make } from "../dom.js";
import { Camera } from "./camera.js";
import { listen } from "./gestures.js";
import { Ink, Model } from "./model.js";
import { Renderer } from "./renderer.js";

/** @import {Place} from "../api.js" */
/** @import {Spot} from "../places.js" */
/** @import {Point} from "./model.js" */

const legends = {
  print: { plain: "Part", fine: "Overhang, fine", rough: "May be rough", fails: "Will fail", waves: "Waves", support: "Support", faint: "Still to come" },
  pattern: { plain: "Drawing", edge: "Along the edge", outside: "Outside the table", faint: "Still to come" },
};
const mostPins = 8;

/** @param {Spot} spot */
const middleOf = ({ box: [left, front, right, back], z }) => ({ x: (left + right) / 2, y: (front + back) / 2, z });

export class Viewer {
  #camera = new Camera();
  /** @type {import("./painter.js").Scene} */
  #scene = { model: new Model(), camera: this.#camera, flat: false, done: 0, ball: null, layerZ: null };
  #root;
  #canvas;
  #slider;
  #renderer;
  /** @type {number[]} */ #heights = [];
  /** @type {Map<HTMLElement, Point>} What lies on the picture at a place of the part. */ #marks = new Map();
  /** Somebody has moved the camera, which then no longer follows the model. */
  #steered = false;
  /** What the picture was last painted for. */
  #painted = "";

  /** @param {HTMLElement} root */
  constructor(root) {
    root.append(find("viewer", HTMLTemplateElement).content.cloneNode(true));
    this.#root = root;
    this.#canvas = /** @type {HTMLCanvasElement} */ (this.#part("picture"));
    this.#slider = /** @type {HTMLInputElement} */ (this.#part("slider"));
    this.#renderer = new Renderer(this.#canvas, this.#scene);
    const camera = this.#camera;
    listen(this.#canvas, {
      drag: (...move) => this.#steer(() => camera[this.#scene.flat ? "pan" : "turn"](...move)),
      pan: (...move) => this.#steer(() => camera.pan(...move)),
      zoom: (...move) => this.#steer(() => camera.zoom(...move)),
    });
    this.#part("closer").onclick = () => this.#steer(() => camera.zoom(1.5));
    this.#part("farther").onclick = () => this.#steer(() => camera.zoom(1 / 1.5));
    this.#part("whole").onclick = () => this.reset();
    this.#slider.oninput = () => this.#showLayer(this.#heights[this.#slider.valueAsNumber] ?? null);
    new ResizeObserver(() => this.#resize()).observe(this.#canvas);
  }

  /**
   * Shows a model, or what has changed in the one that is shown.
   * @param {Model} model
   * @param {{flat: boolean, done?: number, ball?: Point | null}} how
   */
  show(model, { flat, done = model.count, ball = null }) {
    const scene = this.#scene;
    const [isOther, wentBack] = [model !== scene.model, done < scene.done];
    Object.assign(scene, { model, flat, done, ball });
    this.#root.classList.toggle("flat", flat);
    const state = JSON.stringify([model.edition, model.bounds, model.layers.length, model.usedInks.size, flat]);
    if (!isOther && !wentBack && state === this.#painted) {
      this.#renderer.advance();
      return;
    }
    this.#painted = state;
    this.#heights = model.heights;
    this.#showLegend();
    this.#showSlider();
    if (!this.#steered) this.#fit();
    this.#placeMarks();
    this.#renderer[isOther ? "redraw" : "refresh"]();
  }

  /** Goes back to all of the model, from the front. */
  reset() {
    this.#steered = false;
    this.#fit();
    this.#showLayer(null);
  }

  /** @param {Place[]} places */
  pin(places) {
    for (const pin of this.#root.querySelectorAll(".pin")) pin.remove();
    this.#marks.clear();
    // The worst goes on last, to lie on top.
    for (const [i, place] of [...places.slice(0, mostPins).entries()].reverse()) {
      const pin = make("button", { class: "pin", tone: place.verdict }, String(i + 1));
      Object.assign(pin, { title: place.headline, tabIndex: -1, onclick: () => this.visit(place) });
      this.#part("stage").append(pin);
      this.#marks.set(pin, middleOf(place));
    }
    this.#placeMarks();
  }

  /** @param {Point | null} place of the nozzle or the ball */
  showHead(place) {
    const head = this.#part("head");
    head.hidden = !place;
    if (place) this.#marks.set(head, place);
    this.#placeMarks();
  }

  /**
   * Goes to a place, and takes off the layers above it.
   * @param {Spot} place
   */
  visit(place) {
    const { min, max } = this.#scene.model.bounds;
    const marginMm = Math.min(12, (max.x - min.x + max.y - min.y) / 8);
    const [left, front, right, back] = place.box;
    this.#steered = true;
    this.#camera.pitch = 0.7;
    this.#camera.frame({ min: { x: left - marginMm, y: front - marginMm, z: place.z }, max: { x: right + marginMm, y: back + marginMm, z: place.z } });
    this.#showLayer(this.#heights.reduce((best, z) => (Math.abs(z - place.z) < Math.abs(best - place.z) ? z : best), 0));
    this.#root.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} name */
  #part(name) {
    return /** @type {HTMLElement} */ (this.#root.querySelector(`.${name}`));
  }

  /** @param {() => void} move */
  #steer(move) {
    this.#steered = true;
    move();
    this.#placeMarks();
    this.#renderer.redraw();
  }

  #fit() {
    // Low enough to see under an overhang's edge.
    Object.assign(this.#camera, this.#scene.flat ? { yaw: 0, pitch: Math.PI / 2 } : { yaw: 0.55, pitch: 0.42 });
    this.#camera.fit(this.#scene.model.bounds);
  }

  #resize() {
    const { clientWidth: widthPx, clientHeight: heightPx } = this.#canvas;
    if (widthPx * heightPx === 0) return;
    Object.assign(this.#camera, { widthPx, heightPx });
    if (!this.#steered) this.#fit();
    this.#placeMarks();
    this.#renderer.redraw();
  }

  /** @param {number | null} z */
  #showLayer(z) {
    this.#scene.layerZ = z;
    this.#showSlider();
    this.#placeMarks();
    this.#renderer.redraw();
  }

  /** The slider's last step is all of the part. */
  #showSlider() {
    const count = this.#heights.length;
    const index = this.#heights.indexOf(this.#scene.layerZ ?? NaN);
    if (index < 0) this.#scene.layerZ = null;
    const text = index < 0 ? "All layers" : `Z ${this.#heights[index].toFixed(2)} mm`;
    Object.assign(this.#slider, { max: count, value: index < 0 ? count : index, ariaValueText: text });
    this.#part("layer").textContent = text;
    this.#part("layers").hidden = count < 2;
  }

  #showLegend() {
    const { model, flat, done } = this.#scene;
    const entries = Object.entries(legends[flat ? "pattern" : "print"]).filter(([ink]) => (ink === "faint" ? done < model.count : model.usedInks.has(Ink[ink])));
    this.#part("legend").replaceChildren(
      ...entries.map(([ink, label]) => {
        const swatch = make("i", {});
        swatch.style.background = `var(--ink-${ink})`;
        return make("span", {}, swatch, label);
      }),
    );
  }

  #placeMarks() {
    for (const [mark, place] of this.#marks) {
      const { x, y } = this.#camera.project(place);
      mark.style.translate = `${x}px ${y}px`;
      const { layerZ } = this.#scene;
      mark.style.visibility = layerZ !== null && Math.abs(place.z - layerZ) > 1 ? "hidden" : "";
    }
  }
}
