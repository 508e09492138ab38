// Fills in the page.
import { showAdvice, showCriticalPath, showKernels, showOverview, showRings } from "./sections.js";
import { startTimeline } from "./timeline.js";

showOverview();
showKernels();
showCriticalPath();
showRings();
showAdvice();
startTimeline();
document.body.dataset.ready = "true";
