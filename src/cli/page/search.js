// Finds tasks by id or by kernel, and steps through them from the slowest on.
import { byId } from "./dom.js";
import { formatCount } from "./format.js";
import { report, taskId, taskLength } from "./model.js";
import { reveal } from "./timeline.js";

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
/** @type {{ query: string | null, tasks: number[], at: number }} */
const matches = { query: null, tasks: [], at: -1 };

/** @param {(task: number) => boolean} isWanted */
export const slowestFirst = (isWanted) =>
  [...report.taskKernels.keys()].filter(isWanted).sort((a, b) => taskLength(b) - taskLength(a));

/** A query is part of a kernel's name, an id, or both, as in "gemm 42". @param {string} query */
function tasksMatching(query) {
  /** @param {string} part */
  const kernelsWith = (part) => report.kernels.map(({ name }) => name.toLowerCase().includes(part));
  const named = kernelsWith(query);
  const tasks = slowestFirst((task) => query === "" || named[report.taskKernels[task]]);
  const [, part, digits] = /^(.*?),? *(?:task *|#)?\b(\d[\d,]*)$/.exec(query) ?? [];
  const task = Number(digits?.replaceAll(",", "")) - taskId(0);
  const exists = task in report.taskKernels;
  if (!exists || (part !== "" && !kernelsWith(part)[report.taskKernels[task]])) return tasks;
  return [task, ...tasks.filter((other) => other !== task)];
}

/** @param {number} step 1 for the next match, -1 for the one before. */
function goToMatch(step) {
  const query = searchBox.value.trim().toLowerCase();
  if (query !== matches.query)
    Object.assign(matches, { query, tasks: tasksMatching(query), at: -1 });
  const count = matches.tasks.length;
  matches.at = matches.at < 0 ? 0 : (matches.at + step + count) % count;
  byId("matches").textContent =
    count === 0 ? "No such task" : `${formatCount(matches.at + 1)} of ${formatCount(count)}`;
  if (count > 0) reveal(matches.tasks[matches.at]);
}

function goToSlowest() {
  searchBox.value = "";
  matches.query = null;
  goToMatch(1);
}

export function startSearch() {
  byId("next-match").addEventListener("click", () => goToMatch(1));
  byId("slowest").addEventListener("click", goToSlowest);
  searchBox.addEventListener("input", () => byId("matches").replaceChildren());
  searchBox.addEventListener("keydown", (event) => {
    if (event.key === "Enter") goToMatch(event.shiftKey ? -1 : 1);
  });
  /** @type {Record<string, (() => void) | undefined>} */
  const actionOfKey = { "/": () => searchBox.focus(), s: goToSlowest, n: () => goToMatch(1) };
  addEventListener("keydown", (event) => {
    const action = actionOfKey[event.key];
    if (!action || event.target === searchBox || event.ctrlKey || event.metaKey || event.altKey)
      return;
    action();
    event.preventDefault();
  });
}
