// @ts-check
// The daemon's HTTP API. The types mirror internal/status.

/**
 * @typedef {number | null} Figure
 * @typedef {{name: string, materials: string[] | null, min_speed: number, max_speed: number, max_upload_bytes: number}} Info
 * @typedef {object} State
 * @property {string} status
 * @property {"table" | "printer"} machine
 * @property {string} mode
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
 */
/**
 * @typedef {{risk: number, status: string, gates: string[] | null, reasons: Record<string, string> | null}} Risk
 * @typedef {{event_type: string, message: string, alarm: boolean, time: string}} MachineEvent
 * @typedef {{restart: boolean, points: string, outline?: string}} PathUpdate
 * @typedef {{line: number, message: string, alarm: boolean}} Finding
 * @typedef {{lines: number, seconds_before: number, seconds_after: number, edge_mm: number, draw_mm: number, risk: number, risk_status: string, regions: unknown[], events?: Finding[]}} Report
 * @typedef {{id: string, name: string, report: Report}} Upload
 * @typedef {{id: string, job: string, started: string, ended: string, risk: Figure, old_scale?: boolean, status: string, passed: boolean | null}} Receipt
 */

export class NeedsToken extends Error {}

// Not a cookie, which would also go to every other port of the Pi.
const tokenKey = "gproxy-token";
export const hasToken = () => localStorage.getItem(tokenKey) !== null;
/** @param {string} token */
export const rememberToken = (token) => localStorage.setItem(tokenKey, token);
/** @returns {Record<string, string>} */
const headers = () => (hasToken() ? { Authorization: `Bearer ${localStorage.getItem(tokenKey)}` } : {});

const unreachable = () => new Error("gproxy cannot be reached.");

/**
 * @param {number} code
 * @param {{error?: string} | null} body
 */
const refusal = (code, body) => new (code === 401 ? NeedsToken : Error)(body?.error ?? `gproxy answered ${code}.`);

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
  const response = await fetch(`api/${path}`, { ...options, headers: headers() }).catch(() => Promise.reject(unreachable()));
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

/** @returns {Promise<Info>} */
export const info = async () => (await request("info")).json();
/** @returns {Promise<Receipt[]>} */
export const receipts = async () => (await request("receipts")).json();
/** @returns {Promise<MachineEvent[]>} */
export const events = async () => (await request("events")).json();
/** @param {string} name */
export const command = (name, payload = "") => request(`commands/${name}`, { method: "POST", body: payload });
/** @param {string} id */
export const preview = async (id) => (await request(`uploads/${encodeURIComponent(id)}/preview`)).blob();
/** @param {string} id */
export const start = (id) => request(`uploads/${encodeURIComponent(id)}/start`, { method: "POST" });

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

// The daemon says something every 15 s.
const silenceMs = 35_000;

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
