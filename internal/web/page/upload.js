// @ts-check
// Choosing a file, its dry run, and starting it.

import * as api from "./api.js";
import { attempt, byId, find, make, setFigures, setText } from "./dom.js";
import * as format from "./format.js";

const mostFindings = 20;
const chooser = find("chooser", HTMLInputElement);
const preview = find("preview", HTMLImageElement);
let limitBytes = Infinity;
let shownId = "";

/** @param {api.Info} info */
export function setUploadLimit(info) {
  limitBytes = info.max_upload_bytes;
}

chooser.onchange = () => {
  const file = chooser.files?.[0];
  if (file) attempt(() => dryRun(file));
};
byId("discard").onclick = close;
byId("start").onclick = () =>
  attempt(async () => {
    await api.start(shownId);
    close();
    scrollTo(0, 0);
  });

function close() {
  shownId = "";
  byId("dry-run").hidden = true;
  byId("drop").hidden = false;
  chooser.focus({ preventScroll: true });
}

/** @param {File} file */
async function dryRun(file) {
  /** @param {number} fraction */
  const showProgress = (fraction) => {
    setText("uploading", fraction < 1 ? `Sending ${file.name}: ${Math.floor(100 * fraction)}%` : `Checking ${file.name}…`).hidden = false;
  };
  try {
    if (file.size > limitBytes) throw new Error(`${file.name} is larger than the limit of ${format.count(limitBytes / 2 ** 20)} MiB.`);
    byId("drop").hidden = true;
    showProgress(0);
    showReport(await api.upload(file, showProgress));
  } catch (error) {
    close();
    throw error;
  } finally {
    byId("uploading").hidden = true;
    chooser.value = ""; // or the same file could not be chosen again
  }
  await showPreview(shownId);
}

/** @param {api.Upload} upload */
function showReport({ id, name, report }) {
  shownId = id;
  setText("upload-name", name);
  const isPrinter = document.body.classList.contains("printer");
  setFigures("upload-figures", [
    ["Takes", format.duration(report.seconds_after)],
    format.saving(report.seconds_before - report.seconds_after),
    ["Lines", format.count(report.lines)],
    ["Drawing", isPrinter ? null : format.length(report.draw_mm)],
    ["Edge", isPrinter ? null : format.length(report.edge_mm)],
    ["Curl risk", isPrinter ? `${Math.round(report.risk)} of 100, ${report.risk_status}` : null],
    ["Overhangs", isPrinter ? format.count(report.regions?.length ?? 0) : null],
  ]);
  const findings = [...(report.events ?? [])].sort((a, b) => Number(b.alarm) - Number(a.alarm));
  const rows = findings.slice(0, mostFindings).map((finding) => make("li", { tone: finding.alarm ? "bad" : "" }, finding.message));
  if (findings.length > mostFindings) rows.push(make("li", { class: "quiet" }, `and ${findings.length - mostFindings} more`));
  byId("upload-events").replaceChildren(...rows);
  preview.hidden = true;
  byId("dry-run").hidden = false;
  // Not the Start button: a second Enter must not start the machine.
  byId("dry-run").focus();
}

/** @param {string} id */
async function showPreview(id) {
  const picture = await api.preview(id);
  if (id !== shownId) return;
  URL.revokeObjectURL(preview.src);
  preview.src = URL.createObjectURL(picture);
  preview.hidden = false;
}
