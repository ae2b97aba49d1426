// The daemon's HTTP API. The types mirror internal/status.

/**
 * @typedef {number | null} Figure
 * @typedef {{key: string, label: string, meaning: string, decimals: number}} Term
 * @typedef {{name: string, materials: string[] | null, min_speed: number, max_speed: number, max_upload_bytes: number, gates: Term[], observables: Term[]}} Info
 * @typedef {object} State
 * @property {string} status
 * @property {"table" | "printer"} machine
 * @property {string} device
 * @property {string} mode
 * @property {boolean} host
 * @property {string} [upload]
 * @property {string | null} firmware
 * @property {string | null} problem
 * @property {string | null} job
 * @property {string | null} source
 * @property {boolean} [gated]
 * @property {number} lines
 * @property {Figure} total_lines
 * @property {Figure} percent
 * @property {Figure} seconds_left
 * @property {string | null} eta
 * @property {number} seconds_saved
 * @property {Figure} layer
 * @property {Record<"x" | "y" | "z", Figure>} position
 * @property {Record<"nozzle" | "nozzle_target" | "bed" | "bed_target", Figure>} temperatures
 * @property {{resends: number, lines_per_second: number}} link
 * @property {Figure} draw_speed
 * @property {Figure} edge_speed
 * @property {string | null} material
 * @property {string | null} playlist
 * @property {string | null} pattern
 * @property {string | null} next_pattern
 * @property {number} [speed_limit]
 * @property {string} [material_doubt]
 */
/**
 * @typedef {object} Risk
 * @property {number} risk
 * @property {number} job_risk
 * @property {string} verdict
 * @property {string} headline
 * @property {string} status
 * @property {string[] | null} gates
 * @property {Record<string, string> | null} reasons
 * @property {Record<string, number> | null} observables
 */
/**
 * @typedef {object} Report
 * @property {number} lines
 * @property {number} seconds_before
 * @property {number} seconds_after
 * @property {number} edge_mm
 * @property {number} draw_mm
 * @property {number} [trimmed_mm]
 * @property {Outlook} [outlook]
 * @property {{gates: string[]}[]} [regions]
 * @property {Record<string, number>} [observables]
 * @property {{type: string, message: string, alarm: boolean}[]} [events]
 */
/**
 * @typedef {{verdict: string, headline: string, detail: string, z: number, box: [number, number, number, number]}} Place
 * @typedef {{verdict: string, headline: string, warning?: string, places: Place[], actions: string[], advice: {text: string}[], basis: string}} Outlook
 * @typedef {{event_type: string, message: string, alarm: boolean, time: string}} MachineEvent
 * @typedef {{ending: MachineEvent | null, outcomes: number}} Board
 * @typedef {{restart: boolean, points: string, outline?: string, layer?: number, z?: number}} PathUpdate
 * @typedef {{id: string, name: string, report: Report, switches?: Record<string, boolean>, revision: number}} Upload
 * @typedef {{id: string, job: string, started: string, ended: string, risk: Figure, old_scale?: boolean, status: string, passed: boolean | null}} Receipt
 */

export class NeedsToken extends Error {}
export class NotFound extends Error {}
export class Unreachable extends Error {}

// Not a cookie, which would also go to every other port of the Pi.
const tokenKey = "gproxy-token";
export const hasToken = () => localStorage.getItem(tokenKey) !== null;
/** @param {string} token */
export const rememberToken = (token) => localStorage.setItem(tokenKey, token);
/** @returns {Record<string, string>} */
const headers = () => (hasToken() ? { Authorization: `Bearer ${localStorage.getItem(tokenKey)}` } : {});

const unreachable = () => new Unreachable("gproxy cannot be reached.");

/**
 * @param {number} code
 * @param {{error?: string} | null} body
 */
const refusal = (code, body) => new ({ 401: NeedsToken, 404: NotFound }[code] ?? Error)(body?.error ?? `gproxy answered ${code}.`);

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const response = await fetch(`api/${path}`, { ...options, headers: headers() }).catch(() => Promise.reject(unreachable()));
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

// The daemon says something every 1.25 s, unless it is frozen.
const silenceMs = 4000;

/** @returns {Promise<Info>} */
export const info = async () => (await request("info", { signal: AbortSignal.timeout(silenceMs) })).json();
/** @returns {Promise<Receipt[]>} */
export const receipts = async () => (await request("receipts")).json();
/** @returns {Promise<MachineEvent[]>} */
export const events = async () => (await request("events")).json();
/** @param {string} name */
export const command = (name, payload = "") => request(`commands/${name}`, { method: "POST", body: payload });

/** @param {string} id */
const uploadPath = (id) => `uploads/${encodeURIComponent(id)}`;
/** @param {string} id */
export const shape = async (id) => (await request(`${uploadPath(id)}/shape`)).arrayBuffer();
/** @param {string} id */
export const start = (id) => request(`${uploadPath(id)}/start`, { method: "POST" });
/** @param {string} id */
export const remove = (id) => request(uploadPath(id), { method: "DELETE" });
/**
 * Returns an upload's dry run for the settings as they are now.
 * @type {(id: string, switches?: Record<string, boolean>, signal?: AbortSignal) => Promise<Upload>}
 */
export const review = async (id, switches, signal) => (await request(uploadPath(id), { signal, ...(switches && { method: "PATCH", body: JSON.stringify(switches) }) })).json();

/**
 * Uses XMLHttpRequest because fetch cannot report an upload's progress.
 * @param {File} file
 * @param {(fraction: number) => void} onProgress
 * @returns {Promise<Upload>}
 */
export function upload(file, onProgress) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open("POST", `api/uploads?name=${encodeURIComponent(file.name)}`);
    for (const [name, value] of Object.entries(headers())) xhr.setRequestHeader(name, value);
    xhr.responseType = "json";
    xhr.upload.onprogress = (progress) => onProgress(progress.loaded / progress.total);
    xhr.onerror = () => reject(unreachable());
    xhr.onload = () => (xhr.status === 200 ? resolve(xhr.response) : reject(refusal(xhr.status, xhr.response)));
    xhr.send(file);
  });
}

/**
 * Reads the live stream until it ends, falls silent or is aborted. EventSource cannot send a token.
 * @param {AbortController} control
 * @param {Record<string, (data: any) => void>} handlers
 */
export async function follow(control, handlers) {
  let watchdog = setTimeout(() => control.abort(), silenceMs);
  const { body } = await request("live?path", { signal: control.signal });
  const reader = /** @type {ReadableStream<BufferSource>} */ (body).pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => control.abort(), silenceMs);
    const messages = (unread + chunk.value).split("\n\n");
    unread = messages.pop() ?? "";
    for (const message of messages) {
      const [, kind, data] = /^event: (\w+)\ndata: (.*)$/s.exec(message) ?? [];
      handlers[kind]?.(JSON.parse(data));
    }
  }
}
