// Numbers as people read them.

/** @param {number} value @param {number} digits */
const significant = (value, digits) =>
  value.toLocaleString("en", { maximumSignificantDigits: digits });

/** @param {number} ns */
export function formatTime(ns, digits = 3) {
  if (ns === 0) return "0";
  if (ns < 1e3) return `${significant(ns, digits)} ns`;
  if (ns < 1e6) return `${significant(ns / 1e3, digits)} µs`;
  return ns < 1e9 ? `${significant(ns / 1e6, digits)} ms` : `${significant(ns / 1e9, digits)} s`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${significant(bytes / 1024 ** power, 4)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} count */
export const formatCount = (count) => count.toLocaleString("en");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  const percent = whole === 0 ? 0 : (100 * part) / whole;
  return percent > 0 && percent < 1 ? "<1%" : `${Math.round(percent)}%`;
}
