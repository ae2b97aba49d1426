const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const timeOfDay = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });
const dayAndTime = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** @param {number} value */
export const count = (value) => whole.format(value);

/** @param {number} seconds */
export function duration(seconds) {
  const s = Math.round(Math.abs(seconds));
  const minutes = Math.round(s / 60);
  if (s < 60) return `${s} s`;
  if (s < 600 && s % 60) return `${Math.floor(s / 60)} min ${s % 60} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

/**
 * A time, with its day unless that is today.
 * @param {string} timestamp
 */
export function moment(timestamp) {
  const date = new Date(timestamp);
  return (date.toDateString() === new Date().toDateString() ? timeOfDay : dayAndTime).format(date);
}

/**
 * @param {number} secondsSaved negative where time is added
 * @returns {[string, string | null]}
 */
export const saving = (secondsSaved) => [
  secondsSaved < 0 ? "Added (model)" : "Saved (model)",
  Math.abs(secondsSaved) < 0.5 ? null : duration(secondsSaved),
];

/**
 * @param {number | null} actual
 * @param {number | null} target
 */
export function temperature(actual, target) {
  if (actual === null) return null;
  return target ? `${Math.round(actual)} / ${Math.round(target)} °C` : `${Math.round(actual)} °C`;
}

/** @param {number} mm */
export const length = (mm) => (mm < 1000 ? `${Math.round(mm)} mm` : `${(mm / 1000).toFixed(1)} m`);

/**
 * Turns a name such as hot_time into "Hot time".
 * @param {string} name
 */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/**
 * Words a message for somebody who has no command line: "add --fit" becomes "add the “fit” setting".
 * @param {string} message
 */
export const withoutFlags = (message) =>
  message.replace(/(?<=^|[\s(])--([a-z]+(?:-[a-z]+)*)(?![\w.-]*\.\w)/g, (_, name) => `the “${name.replaceAll("-", " ")}” setting`);

/**
 * Lets a calibration status such as CALIBRATED_ENGINEERING_DELTA wrap between its words.
 * @param {string} text
 */
export const spaced = (text) => text.replaceAll("_", " ");

/** @param {unknown} error */
export const reasonOf = (error) => withoutFlags(error instanceof Error ? error.message : String(error));

/** @param {(string | false | null | undefined)[]} parts */
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
