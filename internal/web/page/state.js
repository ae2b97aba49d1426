// What a state means for the one who looks at it.

/** @import {State} from "./api.js" */

const busy = ["heating", "printing", "drawing", "pausing", "paused", "cancelling", "printing, not gated"];

/** @param {State} state */
export const isBusy = (state) => busy.includes(state.status);

/**
 * A host that is only heating up has no job yet, and the state's figures may be the last one's.
 * @param {State} state
 */
export const hasJob = (state) => isBusy(state) && (state.source !== null || state.status !== "heating");

/**
 * In relay mode gproxy passes bytes on, and can add nothing of its own.
 * @param {State} state
 */
export const isPipe = (state) => state.mode === "relay" && state.source !== "file";

/** @param {State} state */
export const isMoonraker = (state) => state.device.startsWith("moonraker");

/** @param {State} state */
export const isHot = ({ temperatures }) => Boolean(temperatures.nozzle_target || temperatures.bed_target);

/**
 * Says why a file cannot be started, or returns "" if it can.
 * @param {State} state
 */
export function whyNoStart(state) {
  if (state.mode === "relay") return "Relay mode cannot run files. Choose Active or Observe in the settings.";
  if (state.status === "needs homing") return "It can start once the table has been homed.";
  if (state.host) return "A host has the machine. This can start once that has disconnected.";
  if (isBusy(state)) return "It can start once the machine has finished.";
  return state.status === "idle" ? "" : "It can start once the controller is ready.";
}
