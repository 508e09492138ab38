// The rows of the timeline, from the top down.
import { report, ringName, Track, taskCore, taskEnd, taskStart } from "./model.js";
import { AXIS_HEIGHT } from "./painter.js";

/**
 * @typedef {import("./painter.js").Band & { label: string, shortLabel?: string, tasks?: Track,
 *   copies?: Track, activities?: Track, ring?: import("./model.js").Ring }} Row
 */

const MOST_DEFERRED_ROWS = 16;

/** @type {Row[]} */
export const rows = [];
/** @type {Row[]} */
export const coreRows = [];
let bottom = AXIS_HEIGHT;

/** @param {Omit<Row, "top">} row @param {number} gap */
function addRow(row, gap) {
  const placed = { ...row, top: bottom };
  rows.push(placed);
  bottom += row.height + gap;
  return placed;
}

// Deferred tasks hold no core, so each takes the first of these rows that is free.
function deferredLanes() {
  /** @type {import("./model.js").Slices[]} */
  const lanes = [];
  for (const task of [...report.deferred.task].sort((a, b) => taskStart[a] - taskStart[b])) {
    if (taskCore[task] < 0) continue;
    const free = lanes.findIndex(({ item }) => taskEnd[item[item.length - 1]] <= taskStart[task]);
    const at = free >= 0 ? free : Math.min(lanes.length, MOST_DEFERRED_ROWS - 1);
    lanes[at] ??= { item: [], start: [], duration: [] };
    lanes[at].item.push(task);
    lanes[at].start.push(taskStart[task]);
    lanes[at].duration.push(taskEnd[task] - taskStart[task]);
  }
  return lanes;
}

/** Such as "d0 s2" and "d0 in". @param {string} name */
const shortDeviceLabel = (name) => name.replace(/evice |,|tream |copies /g, "");

/** Returns their height. */
export function layOutRows() {
  if (report.orchestration.item.length > 0) {
    addRow(
      {
        label: "orchestration",
        shortLabel: "orch.",
        height: 18,
        activities: new Track(report.orchestration),
      },
      4,
    );
  }
  if (report.path.length > 0) {
    const start = report.path.map((task) => taskStart[task]);
    const duration = report.path.map((task) => taskEnd[task] - taskStart[task]);
    const tasks = new Track({ item: report.path, start, duration });
    addRow({ label: "critical path", shortLabel: "path", height: 18, tasks }, 4);
  }
  bottom += 6;
  const fittingPitch = Math.min(40, 520 / (report.cores.length + report.copies.length));
  const pitch = fittingPitch > 1 ? Math.floor(fittingPitch) : fittingPitch;
  const gap = pitch > 12 ? 3 : Number(pitch > 4);
  const labelEvery = 2 ** Math.max(0, Math.ceil(Math.log2(14 / pitch)));
  // A device's rows are few, so each has room for its label however many cores there are.
  const deviceHeight = Math.max(14, pitch - gap);
  report.cores.forEach(({ name, isStream, slices }, core) => {
    const label = isStream || core % labelEvery === 0 ? name : "";
    const shortLabel = isStream ? shortDeviceLabel(name) : label.split(",")[0];
    const height = isStream ? deviceHeight : pitch - gap;
    coreRows.push(
      addRow({ label, shortLabel, height, tasks: new Track(slices) }, isStream ? 2 : gap),
    );
  });
  for (const { name, slices } of report.copies) {
    const shortLabel = shortDeviceLabel(name);
    addRow({ label: name, shortLabel, height: deviceHeight, copies: new Track(slices) }, 2);
  }
  bottom += 6;
  deferredLanes().forEach((slices, lane) => {
    addRow({ label: lane === 0 ? "deferred" : "", height: 16, tasks: new Track(slices) }, 2);
  });
  bottom += 2;
  for (const ring of report.rings) {
    if (ring.peak > 0 && ring.times.length > 0) {
      const shortLabel = ringName(ring).replace(/.*_/, "");
      addRow({ label: ringName(ring), shortLabel, height: 22, ring }, 4);
    }
  }
  return bottom;
}
