// The timeline's rows, and panning, zooming, hovering and selecting in it.
import { button, byId, element } from "./dom.js";
import { counted, formatCount, formatTime } from "./format.js";
import {
  countUpTo,
  formatUse,
  kernelName,
  neighboursOf,
  onPath,
  report,
  ringName,
  Track,
  taskBlocks,
  taskColour,
  taskCore,
  taskEnd,
  taskId,
  taskStart,
} from "./model.js";
import { AXIS_HEIGHT, GUTTER, Painter } from "./painter.js";

/**
 * @typedef {import("./painter.js").Band & { label: string, tasks?: Track, activities?: Track,
 *   ring?: import("./model.js").Ring }} Row
 */

const SHORTEST_VIEW_NS = 50;
const MOST_DEFERRED_ROWS = 16;
const MOST_ARROWS = 200;
const MOST_NEIGHBOURS_LISTED = 8;

const canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
const wholeNs = Math.max(report.durationNs, SHORTEST_VIEW_NS);
const view = { from: 0, to: wholeNs, onlyCritical: false, selected: -1 };
/** @type {ReturnType<typeof neighboursOf>} */
let neighbours = { before: [], after: [] };
/** @type {Row[]} */
const rows = [];
/** @type {Row[]} */
const coreRows = [];
let bottom = AXIS_HEIGHT;
let framePending = false;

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

function layOutRows() {
  if (report.orchestration.item.length > 0) {
    addRow({ label: "orchestration", height: 18, activities: new Track(report.orchestration) }, 4);
  }
  if (report.path.length > 0) {
    const start = report.path.map((task) => taskStart[task]);
    const duration = report.path.map((task) => taskEnd[task] - taskStart[task]);
    const tasks = new Track({ item: report.path, start, duration });
    addRow({ label: "critical path", height: 18, tasks }, 4);
  }
  bottom += 6;
  const fittingPitch = Math.min(40, 520 / report.cores.length);
  const pitch = fittingPitch > 1 ? Math.floor(fittingPitch) : fittingPitch;
  const gap = pitch > 12 ? 3 : Number(pitch > 4);
  const labelEvery = 2 ** Math.max(0, Math.ceil(Math.log2(14 / pitch)));
  report.cores.forEach(({ name, slices }, core) => {
    const label = core % labelEvery === 0 ? name : "";
    coreRows.push(addRow({ label, height: pitch - gap, tasks: new Track(slices) }, gap));
  });
  bottom += 6;
  deferredLanes().forEach((slices, lane) => {
    addRow({ label: lane === 0 ? "deferred" : "", height: 16, tasks: new Track(slices) }, 2);
  });
  bottom += 2;
  for (const ring of report.rings) {
    if (ring.peak > 0 && ring.times.length > 0) {
      addRow({ label: ringName(ring), height: 22, ring }, 4);
    }
  }
}

/** @param {import("./model.js").Ring} ring @param {number} use */
const useOfCapacity = (ring, use) => `${formatUse(ring, use)} of ${formatUse(ring, ring.capacity)}`;

/** @param {number} task */
const lookOfTask = (task) => ({
  colour: taskColour(task),
  name: kernelName(task),
  faint: view.onlyCritical && !onPath.has(task),
});

/** @param {Painter} painter @param {number} task */
function drawSelection(painter, task) {
  /** @param {number} from @param {number} to */
  const link = (from, to) => {
    const [fromRow, toRow] = [coreRows[taskCore[from]], coreRows[taskCore[to]]];
    if (fromRow && toRow) painter.arrow(taskEnd[from], fromRow, taskStart[to], toRow);
  };
  painter.clipToPlot();
  painter.outline(taskStart[task], taskEnd[task], coreRows[taskCore[task]]);
  for (const other of neighbours.before.slice(0, MOST_ARROWS)) link(other.task, task);
  for (const other of neighbours.after.slice(0, MOST_ARROWS)) link(task, other.task);
}

function draw() {
  framePending = false;
  const painter = new Painter(canvas, bottom, view.from, view.to);
  const colourOfKind = { work: "#6c7891", wait: "transparent", blocked: painter.colour("alarm") };
  /** @param {number} item */
  const lookOfActivity = (item) => {
    const { kind, name } = report.activities[item];
    return { colour: colourOfKind[kind], name: kind === "wait" ? "" : name };
  };
  painter.axis();
  for (const row of rows) {
    painter.background(row);
    if (row.label) painter.text(row.label, 0, row.top + row.height / 2);
    if (row.tasks) painter.slices(row.tasks, row, lookOfTask);
    if (row.activities) painter.slices(row.activities, row, lookOfActivity);
    if (row.ring) painter.counter(row.ring, row, `peak ${useOfCapacity(row.ring, row.ring.peak)}`);
  }
  if (view.selected >= 0 && taskCore[view.selected] >= 0) drawSelection(painter, view.selected);
}

function redraw() {
  if (!framePending) requestAnimationFrame(draw);
  framePending = true;
}

/** @param {number} from @param {number} length */
function show(from, length) {
  const shown = Math.max(SHORTEST_VIEW_NS, Math.min(wholeNs, length));
  view.from = Math.max(0, Math.min(wholeNs - shown, from));
  view.to = view.from + shown;
  redraw();
}

/** @param {number} x A fraction of the plot's width, whose time stays in place. */
function zoom(factor = 2, x = 0.5) {
  const length = view.to - view.from;
  const wanted = Math.max(SHORTEST_VIEW_NS, length / factor);
  show(view.from + x * (length - wanted), wanted);
}

/** @param {number} fraction Of the plot's width. */
const pan = (fraction) => show(view.from + fraction * (view.to - view.from), view.to - view.from);

const plotWidth = () => Math.max(1, canvas.clientWidth - GUTTER);

/** @param {MouseEvent} event */
const plotX = (event) => (event.offsetX - GUTTER) / plotWidth();

/** @param {number} task */
function describeTask(task) {
  const title = `${kernelName(task)}, task ${taskId(task)}`;
  if (taskCore[task] < 0) return [title, "never ran"];
  const where =
    taskBlocks[task] > 1 ? counted(taskBlocks[task], "block") : report.cores[taskCore[task]].name;
  const times = `${formatTime(taskEnd[task] - taskStart[task])} from ${formatTime(taskStart[task], 6)}`;
  return [title, `${times}, ${where}${onPath.has(task) ? ", on the critical path" : ""}`];
}

/** @param {MouseEvent} event @returns {{ task?: number, lines: string[] }} */
function pointedAt(event) {
  const row = rows.find(({ top, height }) => event.offsetY >= top && event.offsetY <= top + height);
  if (!row || plotX(event) < 0) return { lines: [] };
  const time = view.from + plotX(event) * (view.to - view.from);
  if (row.ring) {
    const use = row.ring.values[countUpTo(row.ring.times, time) - 1] ?? 0;
    return { lines: [row.label, useOfCapacity(row.ring, use)] };
  }
  const track = row.tasks ?? row.activities;
  const at = track?.sliceAt(time, (2 * (view.to - view.from)) / plotWidth()) ?? -1;
  if (!track || at < 0) return { lines: [] };
  const item = track.item[at];
  if (row.tasks) return { task: item, lines: describeTask(item) };
  return { lines: [report.activities[item].name, formatTime(track.end[at] - track.start[at])] };
}

/** @param {MouseEvent} event @param {string[]} lines */
function showTooltip(event, lines) {
  const tooltip = byId("tooltip");
  tooltip.hidden = lines.length === 0;
  tooltip.textContent = lines.join("\n");
  tooltip.style.left = "0";
  tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 20)}px`;
  tooltip.style.top = `${event.clientY + 16}px`;
}

/** @param {string} title @param {{ task: number, cause: string }[]} others */
function neighbourLine(title, others) {
  const links = others.slice(0, MOST_NEIGHBOURS_LISTED).map(({ task, cause }) => {
    const label = `${kernelName(task)} ${taskId(task)}${cause ? ` (${cause})` : ""}`;
    return button(label, "link", () => reveal(task));
  });
  const rest = others.length - links.length;
  const end = rest > 0 ? ` and ${formatCount(rest)} more` : others.length === 0 ? " none" : "";
  return element("p", "", title, ...links, end);
}

/** @param {number} task Or -1. */
function select(task) {
  view.selected = task;
  byId("selection").replaceChildren();
  redraw();
  if (task < 0) return;
  neighbours = neighboursOf(task);
  const [title, details] = describeTask(task);
  byId("selection").append(
    element("p", "", element("strong", "", title), `: ${details}`),
    neighbourLine("Waits for:", neighbours.before),
    neighbourLine("Holds up:", neighbours.after),
  );
}

/** Selects a task, and zooms to it. @param {number} task */
export function reveal(task) {
  select(task);
  if (taskCore[task] < 0) return;
  const length = Math.max(SHORTEST_VIEW_NS, 12 * (taskEnd[task] - taskStart[task]));
  show((taskStart[task] + taskEnd[task] - length) / 2, length);
  canvas.scrollIntoView({ block: "nearest" });
}

function followPointer() {
  let pressedX = 0;
  let lastX = 0;
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressedX = event.clientX;
    lastX = event.clientX;
  });
  canvas.addEventListener("pointermove", (event) => {
    const dragging = canvas.hasPointerCapture(event.pointerId);
    if (dragging) pan((lastX - event.clientX) / plotWidth());
    lastX = event.clientX;
    showTooltip(event, dragging ? [] : pointedAt(event).lines);
  });
  canvas.addEventListener("pointerleave", (event) => showTooltip(event, []));
  canvas.addEventListener("click", (event) => {
    if (Math.abs(event.clientX - pressedX) < 4) select(pointedAt(event).task ?? -1);
  });
  canvas.addEventListener("dblclick", (event) => zoom(event.shiftKey ? 1 / 4 : 4, plotX(event)));
  canvas.addEventListener("wheel", (event) => {
    // Plain vertical scrolling is left to the page.
    if (event.ctrlKey || event.metaKey) zoom(2 ** (-event.deltaY / 150), plotX(event));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / plotWidth());
    else return;
    event.preventDefault();
  });
}

function followControls() {
  const fit = () => show(0, wholeNs);
  /** @type {Record<string, (() => void) | undefined>} */
  const actionOfKey = {
    ArrowLeft: () => pan(-0.2),
    ArrowRight: () => pan(0.2),
    "+": zoom,
    "=": zoom,
    "-": () => zoom(1 / 2),
    0: fit,
    Escape: () => select(-1),
  };
  canvas.addEventListener("keydown", (event) => {
    const action = actionOfKey[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    action();
    event.preventDefault();
  });
  byId("zoom-in").addEventListener("click", () => zoom());
  byId("zoom-out").addEventListener("click", () => zoom(1 / 2));
  byId("zoom-fit").addEventListener("click", fit);
  byId("only-critical").addEventListener("click", () => {
    view.onlyCritical = !view.onlyCritical;
    byId("only-critical").setAttribute("aria-pressed", String(view.onlyCritical));
    redraw();
  });
}

export function startTimeline() {
  layOutRows();
  followPointer();
  followControls();
  addEventListener("resize", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  draw();
  new ResizeObserver(redraw).observe(canvas);
}
