/** @typedef {{z: number, box: number[]}} Spot the box is left, front, right and back */

/**
 * Finds the place that a message names. Every alarm words it alike, as in "Z 8.2, X 10 to 22, Y 0 to 10".
 * @param {string} message
 * @returns {Spot | null}
 */
export function placeIn(message) {
  const [z, left, right, front, back] = /Z ([\d.]+), X (-?\d+) to (-?\d+), Y (-?\d+) to (-?\d+)/.exec(message)?.slice(1).map(Number) ?? [];
  return z === undefined ? null : { z, box: [left, front, right, back] };
}
