// The run as report_page.cpp wrote it, indexed for drawing. Times are nanoseconds from its start.
import { byId } from "./dom.js";
import { formatBytes, formatCount } from "./format.js";

/**
 * @typedef {{ name: string, calls: number, totalNs: number, medianNs: number, longestNs: number,
 *   criticalNs: number }} Kernel
 * @typedef {{ setting: string, ring: number, capacity: number, peak: number, blockedNs: number,
 *   advised: number, times: number[], values: number[] }} Ring
 * @typedef {{ item: number[], start: number[], duration: number[] }} Slices In order of start.
 * @typedef {{ name: string, isStream: boolean, slices: Slices }} Lane
 * @typedef {object} Report
 * @property {string} callable
 * @property {string[]} facts
 * @property {string[]} notes
 * @property {string} verdict
 * @property {string} reason
 * @property {number} taskCount
 * @property {number} durationNs
 * @property {number} busyNs
 * @property {number} criticalNs
 * @property {{ label: string, ns: number, binds: boolean }[]} bounds
 * @property {Kernel[]} kernels By falling total time.
 * @property {number[]} taskKernels -1 where it is not known.
 * @property {{ task: number[], end: number[] }} deferred
 * @property {Lane[]} cores Then children, or the streams of devices. An item is a task.
 * @property {Lane[]} copies An item is a number of bytes.
 * @property {Slices} orchestration An item is an activity.
 * @property {{ name: string, kind: "work" | "wait" | "blocked" }[]} activities
 * @property {{ from: number[], to: number[], cause: number[] }} edges
 * @property {string[]} causes
 * @property {number[]} path
 * @property {Ring[]} rings
 * @property {{ basis: string, warnings: string[], forms: { name: string, text: string }[] }} advice
 */

/** @type {Report} */
export const report = JSON.parse(byId("data").textContent ?? "");

const PALETTE = [
  "#4c78dd",
  "#f0a030",
  "#2fae8f",
  "#b067d8",
  "#43b5e0",
  "#e573a5",
  "#8fb33c",
  "#b5835a",
];
export const COLOURED_KERNELS = PALETTE.length;

/** @param {number} kernel */
export const kernelColour = (kernel) => PALETTE[kernel] ?? "#8b95a7";

/** @param {number} task */
export const taskColour = (task) => kernelColour(report.taskKernels[task]);

/** @param {number} task */
export const kernelName = (task) => report.kernels[report.taskKernels[task]]?.name ?? "task";

/** @param {number} task */
export const taskId = (task) => task + 1;

/** @param {Ring} ring */
export const ringName = (ring) => `${ring.setting}[${ring.ring}]`;

/** @param {Ring} ring @param {number} amount */
export const formatUse = (ring, amount) =>
  ring.setting === "ring_heap" ? formatBytes(amount) : formatCount(amount);

/**
 * The number of entries that are at most `value`.
 * @param {ArrayLike<number>} sorted @param {number} value
 */
export function countUpTo(sorted, value) {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Slices on one row. Where two overlap, the later one is drawn from the end of the earlier.
export class Track {
  /** @param {Slices} slices */
  constructor({ item, start, duration }) {
    this.item = item;
    this.start = Float64Array.from(start);
    this.end = new Float64Array(item.length);
    this.busyBefore = new Float64Array(item.length + 1);
    for (let at = 0, reach = 0; at < item.length; ++at) {
      this.start[at] = Math.max(reach, start[at]);
      reach = Math.max(reach, start[at] + duration[at]);
      this.end[at] = reach;
      this.busyBefore[at + 1] = this.busyBefore[at] + reach - this.start[at];
    }
  }

  /** @param {number} time */
  busyUntil(time) {
    const started = countUpTo(this.start, time);
    return this.busyBefore[started] - Math.max(0, (this.end[started - 1] ?? 0) - time);
  }

  /** The slice at `time`, else the nearest within `slack` of it, else -1. @param {number} time @param {number} slack */
  sliceAt(time, slack) {
    const next = countUpTo(this.start, time);
    const since = next > 0 ? time - this.end[next - 1] : Infinity;
    const until = next < this.start.length ? this.start[next] - time : Infinity;
    if (this.start.length === 0 || Math.min(since, until) > slack) return -1;
    return since <= until ? next - 1 : next;
  }
}

// A task's blocks may run on several cores. One that never ran has a core of -1.
const taskCount = report.taskKernels.length;
export const taskStart = new Float64Array(taskCount).fill(Infinity);
export const taskEnd = new Float64Array(taskCount);
export const taskCore = new Int32Array(taskCount).fill(-1);
export const taskBlocks = new Uint32Array(taskCount);
report.cores.forEach(({ slices }, core) => {
  slices.item.forEach((task, at) => {
    if (slices.start[at] < taskStart[task]) taskCore[task] = core;
    taskStart[task] = Math.min(taskStart[task], slices.start[at]);
    taskEnd[task] = Math.max(taskEnd[task], slices.start[at] + slices.duration[at]);
    ++taskBlocks[task];
  });
});
report.deferred.task.forEach((task, at) => {
  taskEnd[task] = Math.max(taskEnd[task], report.deferred.end[at]);
});

/** @param {number} task */
export const taskLength = (task) => (taskCore[task] < 0 ? 0 : taskEnd[task] - taskStart[task]);

export const onPath = new Set(report.path);

/**
 * @typedef {{ task: number, cause: string, mark?: string }} Neighbour
 * @typedef {{ before: Neighbour[], after: Neighbour[] }} Neighbours
 */

/**
 * Those that matter come first: the predecessor that ended last, then the critical path's.
 * @param {number} task @returns {Neighbours}
 */
export function neighboursOf(task) {
  const { from, to, cause } = report.edges;
  const place = report.path.indexOf(task);
  const beside = place < 0 ? [] : [report.path[place - 1], report.path[place + 1]];
  /** @param {number} other @param {number} edge @returns {Neighbour} */
  const neighbour = (other, edge) => ({
    task: other,
    cause: report.causes[cause[edge]],
    mark: beside.includes(other) ? "critical path" : "",
  });
  const before = [];
  const after = [];
  for (let at = 0; at < from.length; ++at) {
    if (to[at] === task) before.push(neighbour(from[at], at));
    if (from[at] === task) after.push(neighbour(to[at], at));
  }
  /** @param {Neighbour} a @param {Neighbour} b */
  const markedFirst = (a, b) => Number(Boolean(b.mark)) - Number(Boolean(a.mark));
  /** @param {Neighbour} other One that never ran holds the task up for ever. */
  const endOf = (other) => (taskCore[other.task] < 0 ? Number.MAX_VALUE : taskEnd[other.task]);
  before.sort((a, b) => endOf(b) - endOf(a) || markedFirst(a, b));
  if (before.length > 0) {
    before[0].mark = before[0].mark ? "held it up, critical path" : "held it up";
  }
  return { before: before.sort(markedFirst), after: after.sort(markedFirst) };
}
