// The model's gates and observables, each with the line that explains it.

import { byId, make } from "./dom.js";

/** @import {Info, Term} from "./api.js" */

/** @type {Pick<Info, "gates" | "observables">} */
let glossary = { gates: [], observables: [] };

/** @param {Info} info */
export function learnTerms(info) {
  glossary = info;
}

/** @type {(term: Term, value: string, tone?: string, reason?: string) => HTMLElement} */
const row = (term, value, tone, reason = "") =>
  make("li", { tone }, make("b", {}, term.label), value, make("p", { class: "quiet" }, term.meaning), make("p", {}, reason));

/** @type {(id: string, closed: string[], reasons?: Record<string, string> | null) => void} */
export function showGates(id, closed, reasons) {
  const rows = glossary.gates.map((gate) => {
    const named = { ...gate, label: `${gate.label} gate` };
    return closed.includes(gate.key) ? row(named, "acts", "warn", reasons?.[gate.key]) : row(named, "does not act");
  });
  byId(id).replaceChildren(...rows);
}

/** @type {(id: string, values?: Record<string, number> | null) => void} */
export function showObservables(id, values) {
  byId(id).replaceChildren(...glossary.observables.flatMap((term) => (values?.[term.key] ? row(term, values[term.key].toFixed(term.decimals)) : [])));
}
