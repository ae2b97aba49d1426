// The machine's buttons. Each is there only while it would work.

import { command } from "./api.js";
import { byId, find, onPress, setText, toast } from "./dom.js";
import { hasJob, isHot, isPipe } from "./state.js";

const pause = find("pause", HTMLButtonElement);
const confirmation = find("confirm", HTMLDialogElement);
let hostDecides = false;

/** @param {string} name pause, resume or cancel */
async function steer(name) {
  const viaHost = hostDecides;
  await command(name);
  if (viaHost) toast(`Asked the host to ${name}`);
}

onPress(pause, () => steer(pause.value));
byId("cancel").onclick = () => confirmation.showModal();
onPress(byId("really-cancel"), () => steer("cancel"));
for (const name of ["home", "cool", "reset", "reconnect"]) onPress(byId(name), () => command(name));

/** @param {import("./api.js").State} state */
export function showControls(state) {
  const { status } = state;
  const steerable = hasJob(state) && state.source !== "sd" && !isPipe(state) && status !== "cancelling";
  hostDecides = state.machine === "printer" && state.source === "host";
  // Not disabled, which would take the keyboard's focus off it.
  Object.assign(pause, { value: status === "paused" ? "resume" : "pause", hidden: !steerable, ariaDisabled: String(status === "pausing") });
  setText("pause", { paused: "Resume", pausing: "Pausing…" }[status] ?? "Pause");
  byId("cancel").hidden = !steerable;
  byId("home").hidden = status !== "needs homing" || isPipe(state);
  byId("cool").hidden = !isHot(state) || hasJob(state) || (isPipe(state) && state.host);
  byId("reset").hidden = status !== "halted";
  byId("reconnect").hidden = status !== "released";
  // A question about one job must not be answered for the next.
  if (!steerable) confirmation.close();
}
