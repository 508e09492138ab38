// Panning, zooming, hovering and selecting in the timeline.
import { byId } from "./dom.js";
import { formatBytes, formatTime } from "./format.js";
import {
  countUpTo,
  formatUse,
  kernelName,
  neighboursOf,
  onPath,
  report,
  taskColour,
  taskCore,
  taskEnd,
  taskLength,
  taskStart,
} from "./model.js";
import { gutterOf, Painter } from "./painter.js";
import { describeTask, showPanel } from "./panel.js";
import { coreRows, layOutRows, rows } from "./rows.js";

const SHORTEST_VIEW_NS = 50;
const MOST_ARROWS = 200;

const canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
const wholeNs = Math.max(report.durationNs, SHORTEST_VIEW_NS);
const view = { from: 0, to: wholeNs, height: 0, onlyCritical: false, selected: -1, lane: -1 };
/** @type {import("./model.js").Neighbours} */
let neighbours = { before: [], after: [] };
let framePending = false;

/** @param {import("./model.js").Ring} ring @param {number} use */
const useOfCapacity = (ring, use) => `${formatUse(ring, use)} of ${formatUse(ring, ring.capacity)}`;

/** @param {number} task */
const lookOfTask = (task) => ({
  colour: taskColour(task),
  name: kernelName(task),
  faint: view.onlyCritical && !onPath.has(task),
});

/** @param {number} bytes */
const lookOfCopy = (bytes) => ({ colour: "#6c7891", name: formatBytes(bytes) });

/** @param {Painter} painter @param {number} task */
function drawSelection(painter, task) {
  /** @param {number} from @param {number} to */
  const link = (from, to) => {
    const [fromRow, toRow] = [coreRows[taskCore[from]], coreRows[taskCore[to]]];
    if (fromRow && toRow) painter.arrow(taskEnd[from], fromRow, taskStart[to], toRow);
  };
  painter.clipToPlot();
  painter.outline(taskStart[task], taskEnd[task], coreRows[view.lane]);
  for (const other of neighbours.before.slice(0, MOST_ARROWS)) link(other.task, task);
  for (const other of neighbours.after.slice(0, MOST_ARROWS)) link(task, other.task);
}

function draw() {
  framePending = false;
  const painter = new Painter(canvas, view.height, view.from, view.to);
  const colourOfKind = { work: "#6c7891", wait: "transparent", blocked: painter.colour("alarm") };
  /** @param {number} item */
  const lookOfActivity = (item) => {
    const { kind, name } = report.activities[item];
    return { colour: colourOfKind[kind], name: kind === "wait" ? "" : name };
  };
  painter.axis();
  for (const row of rows) {
    painter.background(row);
    painter.label(row);
    if (row.tasks) painter.slices(row.tasks, row, lookOfTask);
    if (row.copies) painter.slices(row.copies, row, lookOfCopy);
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

const plotWidth = () => Math.max(1, canvas.clientWidth - gutterOf(canvas));

/** @param {MouseEvent} event */
const plotX = (event) => (event.offsetX - gutterOf(canvas)) / plotWidth();

/** @param {MouseEvent} event @returns {{ task?: number, lines: string[] }} */
function pointedAt(event) {
  const row = rows.find(({ top, height }) => event.offsetY >= top && event.offsetY <= top + height);
  if (!row || plotX(event) < 0) return { lines: [] };
  const time = view.from + plotX(event) * (view.to - view.from);
  if (row.ring) {
    const use = row.ring.values[countUpTo(row.ring.times, time) - 1] ?? 0;
    return { lines: [row.label, useOfCapacity(row.ring, use)] };
  }
  const track = row.tasks ?? row.copies ?? row.activities;
  const at = track?.sliceAt(time, (2 * (view.to - view.from)) / plotWidth()) ?? -1;
  if (!track || at < 0) return { lines: [] };
  const item = track.item[at];
  if (row.tasks) return { task: item, lines: describeTask(item) };
  const name = row.copies ? `${row.label}: ${formatBytes(item)}` : report.activities[item].name;
  return { lines: [name, formatTime(track.end[at] - track.start[at])] };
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

// The panel sticks to the bottom of the window, so it must not cover the selected task's row.
function scrollToSelection() {
  const row = coreRows[view.lane];
  if (!row) return canvas.scrollIntoView({ block: "nearest" });
  const top = canvas.getBoundingClientRect().top + row.top;
  const room = innerHeight - byId("selection").offsetHeight - row.height - 24;
  if (top < 0 || top > room) scrollBy(0, top - Math.min(room, row.top + 100));
}

/** @param {number} task Or -1. @param {number} lane One that ran a block of it. */
function select(task, lane = taskCore[task] ?? -1) {
  const hadFocus = byId("selection").contains(document.activeElement);
  view.selected = task;
  view.lane = lane;
  neighbours = neighboursOf(task);
  showPanel(task, neighbours, reveal);
  if (hadFocus) canvas.focus({ preventScroll: true });
  if (task >= 0) scrollToSelection();
  redraw();
}

/** Selects a task, and zooms to it. @param {number} task Or -1. */
export function reveal(task) {
  select(task);
  if (view.lane < 0) return;
  const length = Math.max(SHORTEST_VIEW_NS, 12 * taskLength(task));
  show((taskStart[task] + taskEnd[task] - length) / 2, length);
}

/** Selects a slice's task, and pans to it if it is out of view. @param {number} lane @param {number} at */
function selectSlice(lane, at) {
  const track = coreRows[lane].tasks;
  if (!track || !(at in track.item)) return;
  select(track.item[at], lane);
  const length = view.to - view.from;
  if (track.end[at] < view.from || track.start[at] > view.to) {
    show(track.start[at] - length / 2, length);
  }
}

/** Selects the nearest task on the next row that has any. @param {number} step 1 down, -1 up. */
function stepAcrossRows(step) {
  const isFirst = view.lane < 0;
  const time = isFirst ? view.from : (taskStart[view.selected] + taskEnd[view.selected]) / 2;
  const direction = isFirst ? 1 : step;
  for (let lane = view.lane + direction; lane in coreRows; lane += direction) {
    const at = coreRows[lane].tasks?.sliceAt(time, Infinity) ?? -1;
    if (at >= 0) return selectSlice(lane, at);
  }
}

/** Selects the next task on the row, or pans if none is selected. @param {number} step 1 or -1. */
function stepAlongRow(step) {
  const items = coreRows[view.lane]?.tasks?.item;
  if (!items) return pan(0.2 * step);
  const at = step > 0 ? items.lastIndexOf(view.selected) : items.indexOf(view.selected);
  selectSlice(view.lane, at + step);
}

/** @param {import("./model.js").Neighbour | undefined} neighbour */
const follow = (neighbour) => neighbour && reveal(neighbour.task);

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
    ArrowLeft: () => stepAlongRow(-1),
    ArrowRight: () => stepAlongRow(1),
    ArrowUp: () => stepAcrossRows(-1),
    ArrowDown: () => stepAcrossRows(1),
    Enter: () => (view.selected < 0 ? stepAcrossRows(1) : reveal(view.selected)),
    "[": () => follow(neighbours.before[0]),
    "]": () => follow(neighbours.after[0]),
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
  view.height = layOutRows();
  followPointer();
  followControls();
  addEventListener("resize", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  draw();
  new ResizeObserver(redraw).observe(canvas);
}
