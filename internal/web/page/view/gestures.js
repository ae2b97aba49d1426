// Turning, moving and zooming by mouse, finger and keyboard.

/**
 * @typedef {object} Moves
 * @property {(rightPx: number, downPx: number) => void} drag
 * @property {(rightPx: number, downPx: number) => void} pan
 * @property {(factor: number, xPx?: number, yPx?: number) => void} zoom
 */

const keyPx = 20;
/** @type {Record<string, [number, number]>} */
const arrows = { ArrowLeft: [-keyPx, 0], ArrowRight: [keyPx, 0], ArrowUp: [0, -keyPx], ArrowDown: [0, keyPx] };
/** @type {Record<string, number>} */
const zoomKeys = { "+": 1.25, "=": 1.25, "-": 0.8 };

/** @type {(element: HTMLElement, moves: Moves) => void} */
export function listen(element, moves) {
  /** @type {Map<number, {x: number, y: number}>} */
  const pointers = new Map();
  /** @param {MouseEvent} event */
  const placeOf = (event) => ({ x: event.offsetX, y: event.offsetY });

  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, placeOf(event));
  };
  element.onpointerup = element.onpointercancel = (event) => pointers.delete(event.pointerId);
  element.onpointermove = (event) => {
    const from = pointers.get(event.pointerId);
    if (!from) return;
    const to = placeOf(event);
    pointers.set(event.pointerId, to);
    const other = [...pointers.values()].find((place) => place !== to);
    if (!other) {
      moves[event.shiftKey || event.buttons > 1 ? "pan" : "drag"](to.x - from.x, to.y - from.y);
      return;
    }
    const [before, after] = [from, to].map(({ x, y }) => Math.max(Math.hypot(x - other.x, y - other.y), 1));
    moves.pan((to.x - from.x) / 2, (to.y - from.y) / 2);
    moves.zoom(after / before, (to.x + other.x) / 2, (to.y + other.y) / 2);
  };
  element.oncontextmenu = (event) => event.preventDefault();
  element.onwheel = (event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as small steps with Ctrl.
    moves.zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), event.offsetX, event.offsetY);
  };
  element.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in arrows || event.key in zoomKeys)) return;
    event.preventDefault();
    if (event.key in arrows) moves[event.shiftKey ? "pan" : "drag"](...arrows[event.key]);
    else moves.zoom(zoomKeys[event.key]);
  };
}
