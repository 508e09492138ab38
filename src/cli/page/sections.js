// The text and tables around the timeline.
import { button, byId, element, fillTable, meter, swatchAndName } from "./dom.js";
import { counted, formatBytes, formatCount, formatShare, formatTime } from "./format.js";
import {
  COLOURED_KERNELS,
  formatUse,
  kernelColour,
  kernelName,
  report,
  ringName,
  taskColour,
  taskId,
  taskLength,
  taskStart,
} from "./model.js";
import { slowestFirst } from "./search.js";
import { reveal } from "./timeline.js";

const MOST_ROWS = 500;

/** @param {number} count @param {string} noun */
const restRow = (count, noun) =>
  count > MOST_ROWS ? [[`${counted(count - MOST_ROWS, `more ${noun}`)}`]] : [];

export function showOverview() {
  const { durationNs, busyNs, criticalNs } = report;
  document.title = `${report.callable}: Rondo report`;
  byId("callable").textContent = report.callable;
  byId("facts").textContent = report.facts.join(" · ");
  byId("notes").append(...report.notes.map((note) => element("p", "", note)));
  byId("verdict").textContent = report.verdict;
  byId("reason").textContent = report.reason;
  const parallelism = criticalNs > 0 ? `${(busyNs / criticalNs).toFixed(1)}×` : "–";
  const hasStreams = report.cores.some((lane) => lane.isStream);
  const copied = report.copies.flatMap(({ slices }) => slices.item).reduce((a, b) => a + b, 0);
  for (const [name, value] of [
    ["Run time", formatTime(durationNs)],
    ["Tasks", formatCount(report.taskCount)],
    [
      hasStreams ? "Cores and streams busy" : "Cores busy",
      busyNs > 0 ? formatShare(busyNs, durationNs * report.cores.length) : "–",
    ],
    ["Parallelism in the graph", parallelism],
    ...(report.copies.length > 0 ? [["Copied", formatBytes(copied)]] : []),
  ]) {
    byId("figures").append(element("div", "", element("dt", "", name), element("dd", "", value)));
  }
  const bounds = report.bounds.map(({ label, ns, binds }) => [
    binds ? element("strong", "", label) : label,
    meter(ns, durationNs, binds ? "var(--accent)" : "var(--quiet)"),
    formatTime(ns),
    formatShare(ns, durationNs),
  ]);
  fillTable("bounds", [], bounds);
}

export function showKernels() {
  const { kernels, busyNs } = report;
  kernels.slice(0, COLOURED_KERNELS + 1).forEach(({ name }, kernel) => {
    const standsForRest = kernel === COLOURED_KERNELS && kernels.length > kernel + 1;
    byId("legend").append(swatchAndName(standsForRest ? "others" : name, kernelColour(kernel)));
  });
  if (report.rings.some((ring) => ring.blockedNs > 0)) {
    byId("legend").append(swatchAndName("blocked on a ring", "var(--alarm)"));
  }
  const kernelRows = kernels
    .slice(0, MOST_ROWS)
    .map((kernel, index) => [
      swatchAndName(kernel.name, kernelColour(index)),
      meter(kernel.totalNs, busyNs, kernelColour(index)),
      formatShare(kernel.totalNs, busyNs),
      formatTime(kernel.totalNs),
      formatCount(kernel.calls),
      formatTime(kernel.medianNs),
      button(formatTime(kernel.longestNs), "link", () =>
        reveal(slowestFirst((task) => report.taskKernels[task] === index)[0]),
      ),
    ]);
  fillTable(
    "kernels",
    ["Kernel", "", "Share", "Total", "Calls", "Median", "Longest"],
    [...kernelRows, ...restRow(kernels.length, "kernel")],
  );
}

export function showCriticalPath() {
  const { path, criticalNs } = report;
  const shares = report.kernels
    .filter((kernel) => kernel.criticalNs > 0)
    .sort((a, b) => b.criticalNs - a.criticalNs)
    .slice(0, 4)
    .map((kernel) => `${kernel.name.slice(0, 40)} ${formatShare(kernel.criticalNs, criticalNs)}`);
  byId("path-summary").textContent =
    path.length === 0
      ? "There is none to show."
      : `The longest chain has ${counted(path.length, "task")} and takes ${formatTime(criticalNs)}: ${shares.join(", ")}.`;
  const steps = path
    .slice(0, MOST_ROWS)
    .map((task) => [
      swatchAndName(kernelName(task), taskColour(task)),
      button(String(taskId(task)), "link", () => reveal(task)),
      formatTime(taskStart[task], 4),
      formatTime(taskLength(task)),
    ]);
  fillTable(
    "path",
    ["Kernel", "Task", "Start", "Time"],
    [...steps, ...restRow(path.length, "task")],
  );
}

export function showRings() {
  const used = report.rings.filter(
    (ring) => ring.peak > 0 || ring.blockedNs > 0 || ring.advised > ring.capacity,
  );
  const ringRows = used.map((ring) => {
    const blocked = ring.blockedNs > 0;
    return [
      element("code", "", ringName(ring)),
      meter(ring.peak, ring.capacity, blocked ? "var(--alarm)" : "var(--accent)"),
      formatUse(ring, ring.peak),
      formatUse(ring, ring.capacity),
      formatUse(ring, ring.advised),
      blocked ? element("span", "alarm", formatTime(ring.blockedNs)) : "never",
    ];
  });
  fillTable("rings", ["Setting", "", "Peak", "Capacity", "Advised", "Blocked"], ringRows);
  byId("idle-rings").textContent =
    used.length === 0 ? "This run used no ring." : "Settings that are not listed went unused.";
}

export function showAdvice() {
  const { basis, warnings, forms } = report.advice;
  const text = byId("advice");
  const copy = byId("copy");
  byId("advice-basis").textContent = basis;
  byId("advice-warnings").append(...warnings.map((warning) => element("li", "", warning)));
  text.hidden = forms.length === 0;
  copy.hidden = forms.length === 0;
  const tabs = forms.map((form, chosen) =>
    button(form.name, "", () => {
      text.textContent = form.text;
      copy.textContent = "Copy";
      for (const [at, tab] of tabs.entries()) tab.setAttribute("aria-pressed", `${at === chosen}`);
    }),
  );
  byId("forms").append(...tabs);
  tabs[0]?.click();
  copy.addEventListener("click", async () => {
    // Where the clipboard is refused, the text is at least selected.
    getSelection()?.selectAllChildren(text);
    await navigator.clipboard.writeText(text.textContent ?? "");
    copy.textContent = "Copied";
  });
}
