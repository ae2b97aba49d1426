// Choosing a file, and sending it for a dry run.

import * as api from "./api.js";
import { byId, find, setNote } from "./dom.js";
import { discardDryRun, openDryRun } from "./dryrun.js";
import * as format from "./format.js";

const chooser = find("chooser", HTMLInputElement);
let limitBytes = Infinity;

/** @param {api.Info} info */
export function setUploadLimit(info) {
  limitBytes = info.max_upload_bytes;
}

chooser.onchange = async () => {
  const file = chooser.files?.[0];
  if (!file) return;
  /** @param {number} fraction */
  const showProgress = (fraction) => setNote("uploading", fraction < 1 ? `Sending ${file.name}: ${Math.floor(100 * fraction)}%` : `Checking ${file.name}…`);
  discardDryRun();
  byId("drop").hidden = true;
  try {
    if (file.size > limitBytes) throw new Error(`${file.name} is larger than the limit of ${format.count(limitBytes / 2 ** 20)} MiB.`);
    showProgress(0);
    openDryRun(await api.upload(file, showProgress));
  } catch (error) {
    setNote("refusal", format.reasonOf(error));
  } finally {
    setNote("uploading", "");
    byId("drop").hidden = false;
    chooser.value = ""; // or the same file could not be chosen again
  }
};
