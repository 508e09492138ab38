// The panel under the timeline, which describes the selected task and links to its neighbours.
import { button, byId, element } from "./dom.js";
import { counted, formatCount, formatTime } from "./format.js";
import {
  kernelName,
  onPath,
  report,
  taskBlocks,
  taskCore,
  taskId,
  taskLength,
  taskStart,
} from "./model.js";

const FIRST_NEIGHBOURS = 8;
const FURTHER_NEIGHBOURS = 500;

/** @param {number} task */
export function describeTask(task) {
  const title = `${kernelName(task)}, task ${taskId(task)}`;
  if (taskCore[task] < 0) return [title, "never ran"];
  const where =
    taskBlocks[task] > 1 ? counted(taskBlocks[task], "block") : report.cores[taskCore[task]].name;
  const times = `${formatTime(taskLength(task))} from ${formatTime(taskStart[task], 6)}`;
  return [title, `${times}, ${where}${onPath.has(task) ? ", on the critical path" : ""}`];
}

/**
 * A long list grows as it is asked for.
 * @param {string} title @param {import("./model.js").Neighbour[]} others
 * @param {(task: number) => void} visit
 */
function neighbourLine(title, others, visit) {
  let listed = 0;
  const more = button("", "link more", () => list(FURTHER_NEIGHBOURS)[0].focus());
  const line = element("p", "", title, others.length === 0 ? " none" : "", more);
  /** @param {number} count */
  function list(count) {
    const links = others.slice(listed, listed + count).map(({ task, cause, mark }) => {
      const label = `${kernelName(task)} ${taskId(task)}${cause ? ` (${cause})` : ""}`;
      const link = button(label, "link", () => visit(task));
      if (mark) link.append(" ", element("mark", "", mark));
      return link;
    });
    more.before(...links);
    listed += links.length;
    const rest = others.length - listed;
    const next = formatCount(Math.min(rest, FURTHER_NEIGHBOURS));
    more.textContent = `Show ${next} more${rest > FURTHER_NEIGHBOURS ? ` of ${formatCount(rest)}` : ""}`;
    if (rest === 0) more.remove();
    return links;
  }
  list(FIRST_NEIGHBOURS);
  return line;
}

/**
 * @param {number} task Or -1, to close the panel.
 * @param {import("./model.js").Neighbours} neighbours @param {(task: number) => void} visit
 */
export function showPanel(task, { before, after }, visit) {
  const panel = byId("selection");
  panel.replaceChildren();
  if (task < 0) return;
  const [title, details] = describeTask(task);
  panel.append(
    button("Close", "close", () => visit(-1)),
    element("p", "", element("strong", "", title), `: ${details}`),
    neighbourLine("Waits for:", before, visit),
    neighbourLine("Holds up:", after, visit),
  );
  panel.scrollTop = 0;
}
