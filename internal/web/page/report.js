// A dry run's words: the verdict, its places, what gproxy does and what the owner can.

import { byId, make, setList, setNote, setText } from "./dom.js";
import * as format from "./format.js";
import { placeIn } from "./places.js";
import { showGates, showObservables } from "./terms.js";

/** @import {Outlook, Place, Report} from "./api.js" */
/** @import {Spot} from "./places.js" */

const mostPlaces = 50;
const mostRemarks = 8;
/** The events that an outlook has said already. */
const covered = /^(gate_|mid_air$|material_unknown$)/;

byId("more-places").onclick = () => byId("where").classList.add("open");

/**
 * @param {Report} report
 * @param {boolean} applied whether gproxy's changes will reach the machine
 * @param {(spot: Spot) => void} visit
 */
export function showReport(report, applied, visit) {
  const outlook = report.outlook ?? outlookOfPattern(report, applied);
  setNote("warning", outlook.warning);
  setText("headline", outlook.headline);
  setText("basis", format.spaced(outlook.basis));
  byId("verdict").dataset.tone = outlook.verdict;
  byId("places").replaceChildren(...firstOf(outlook.places, mostPlaces, (place, i) => placeButton(place, i + 1, visit)));
  setText("more-places", `Show all ${outlook.places.length} places`);
  setList("actions", outlook.actions);
  setList("advice", outlook.advice.map((advice) => advice.text));

  const remarks = (report.events ?? []).filter((event) => !covered.test(event.type)).sort((a, b) => Number(b.alarm) - Number(a.alarm));
  byId("remarks").replaceChildren(...firstOf(remarks, mostRemarks, (event) => remark(event.message, visit)));

  byId("dry-details").hidden = !report.regions?.length;
  showGates("dry-gates", report.regions?.flatMap((region) => region.gates) ?? []);
  showObservables("dry-observables", report.observables);
}

/**
 * Returns rows for the first of some items, and one that counts the rest.
 * @type {<T>(items: T[], most: number, content: (item: T, index: number) => Node | string) => HTMLElement[]}
 */
const firstOf = (items, most, content) => [
  ...items.slice(0, most).map((item, i) => make("li", {}, content(item, i))),
  ...(items.length > most ? [make("li", { class: "quiet" }, `and ${items.length - most} more`)] : []),
];

/** @type {(place: Place, number: number, visit: (place: Place) => void) => HTMLElement} */
function placeButton(place, number, visit) {
  const button = make("button", { tone: place.verdict }, make("i", {}, String(number)), make("span", {}, make("b", {}, place.headline), place.detail));
  button.onclick = () => visit(place);
  return button;
}

/** @type {(message: string, visit: (spot: Spot) => void) => HTMLElement} */
function remark(message, visit) {
  const spot = placeIn(message);
  const link = spot ? [Object.assign(make("button", { class: "link" }, "Show"), { onclick: () => visit(spot) })] : [];
  return make("span", {}, format.withoutFlags(message), ...link);
}

/** @type {(report: Report, applied: boolean) => Outlook} */
function outlookOfPattern({ seconds_before: beforeS, seconds_after: afterS, draw_mm, edge_mm, trimmed_mm }, applied) {
  const [before, after, change] = [beforeS, afterS, beforeS - afterS].map(format.duration);
  const actions = [`Draws ${format.length(draw_mm)} in open sand, and runs ${format.length(edge_mm)} along the edge.`];
  if (trimmed_mm) actions.push(`Leaves out ${format.length(trimmed_mm)} of edge travel.`);
  if (!applied) actions.push(`Changes nothing, since it only observes. In active mode it would take ${after}.`);
  else if (Math.abs(beforeS - afterS) < 0.5) actions.push(`Takes ${after}, the same as at the file’s own speeds.`);
  else actions.push(`Takes ${after}, and ${before} at the file’s own speeds: ${change} ${afterS < beforeS ? "saved" : "added"}.`);
  return { verdict: "fine", headline: `Will draw in ${applied ? after : before}`, basis: "Times are modelled, not measured.", places: [], actions, advice: [] };
}
