// Fills in the page.
import { startSearch } from "./search.js";
import { showAdvice, showCriticalPath, showKernels, showOverview, showRings } from "./sections.js";
import { startTimeline } from "./timeline.js";

showOverview();
showKernels();
showCriticalPath();
showRings();
showAdvice();
startTimeline();
startSearch();
document.body.dataset.ready = "true";
