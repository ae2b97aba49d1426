// Recent prints, and the owner's verdict on each.

import * as api from "./api.js";
import { attempt, byId, make, onPress } from "./dom.js";
import * as format from "./format.js";

/** @param {number} [retries] for a job that has just ended, whose record may still be on its way to the disk */
export async function loadReceipts(retries = 0) {
  const receipts = await api.receipts();
  const ended = receipts.filter((receipt) => receipt.ended !== "running");
  byId("receipts").replaceChildren(...ended.map(row));
  if (retries > 0 && (ended.length < receipts.length || ended.length === 0)) setTimeout(() => attempt(() => loadReceipts(retries - 1)), 1000);
}

/** @param {api.Receipt} receipt */
function row(receipt) {
  const job = receipt.job || "Unnamed job";
  const facts = [format.moment(receipt.started), receipt.ended, receipt.risk !== null && `risk ${Math.floor(receipt.risk)}${receipt.old_scale ? " on the old scale" : ""}, ${format.spaced(receipt.status)}`];
  const buttons = [true, false].map((passed) => {
    const label = passed ? "Pass" : "Fail";
    const button = make("button", { tone: passed ? "good" : "bad" }, label);
    button.setAttribute("aria-label", `${label}: ${job}`);
    button.setAttribute("aria-pressed", String(receipt.passed === passed));
    // Pressing it again takes it back.
    onPress(button, async () => {
      await api.command("outcome", JSON.stringify({ id: receipt.id, passed: button.ariaPressed === "true" ? null : passed }));
      await loadReceipts();
    });
    return button;
  });
  return make("li", {}, make("div", {}, make("b", {}, job), make("p", { class: "quiet" }, format.joined(...facts))), ...buttons);
}
