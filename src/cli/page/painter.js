// Draws the timeline. A frame costs at most a rectangle for each pixel of each row, at any zoom.
import { formatTime } from "./format.js";
import { countUpTo } from "./model.js";

/** @typedef {{ top: number, height: number }} Band */

export const AXIS_HEIGHT = 22;
const WIDE_GUTTER = 150;

/** The room for the rows' labels. @param {HTMLCanvasElement} canvas */
export const gutterOf = (canvas) => (canvas.clientWidth < 560 ? 62 : WIDE_GUTTER);

// Joins rectangles that touch and look alike, since each one drawn is costly.
class Marks {
  left = 0;
  right = 0;
  colour = "";
  opacity = 1;

  /** @param {CanvasRenderingContext2D} context @param {Band} band */
  constructor(context, band) {
    this.context = context;
    this.band = band;
  }

  /** @param {number} left @param {number} right @param {string} colour @param {number} opacity */
  add(left, right, colour, opacity) {
    if (left > this.right || colour !== this.colour || opacity !== this.opacity) {
      this.flush();
      this.left = left;
      this.colour = colour;
      this.opacity = opacity;
    }
    this.right = right;
  }

  flush() {
    if (this.right <= this.left) return;
    this.context.fillStyle = this.colour;
    this.context.globalAlpha = this.opacity;
    this.context.fillRect(this.left, this.band.top, this.right - this.left, this.band.height);
    this.context.globalAlpha = 1;
    this.left = this.right;
  }
}

export class Painter {
  /** @param {HTMLCanvasElement} canvas @param {number} height @param {number} from @param {number} to */
  constructor(canvas, height, from, to) {
    this.width = canvas.clientWidth;
    this.gutter = gutterOf(canvas);
    this.height = height;
    this.from = from;
    this.to = to;
    this.nsPerPixel = (to - from) / Math.max(1, this.width - this.gutter);
    canvas.style.height = `${height}px`;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    this.style = getComputedStyle(canvas);
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = `12px ${this.style.fontFamily}`;
    this.context.textBaseline = "middle";
  }

  /** @param {string} name */
  colour(name) {
    return this.style.getPropertyValue(`--${name}`);
  }

  /** @param {number} time */
  x(time) {
    return this.gutter + (time - this.from) / this.nsPerPixel;
  }

  /** @param {number} x */
  time(x) {
    return this.from + (x - this.gutter) * this.nsPerPixel;
  }

  /** @param {string} text @param {number} x @param {number} y @param {string} colour */
  text(text, x, y, colour = this.colour("muted")) {
    this.context.fillStyle = colour;
    this.context.fillText(text, x, y);
  }

  /** @param {import("./rows.js").Row} row */
  label({ label, shortLabel, top, height }) {
    const text = this.gutter < WIDE_GUTTER ? (shortLabel ?? label) : label;
    this.context.fillStyle = this.colour("muted");
    this.context.fillText(text, 0, top + height / 2, this.gutter - 4);
  }

  axis() {
    const wanted = Math.max(1, Math.min(110, this.width / 5) * this.nsPerPixel);
    const decade = 10 ** Math.floor(Math.log10(wanted));
    const step = decade * ([1, 2, 5].find((factor) => decade * factor >= wanted) ?? 10);
    for (let tick = Math.ceil(this.from / step); tick * step <= this.to; ++tick) {
      const x = Math.round(this.x(tick * step));
      this.context.fillStyle = this.colour("line");
      this.context.fillRect(x, 2, 1, this.height);
      if (x < this.width - 50) this.text(formatTime(tick * step, 12), x + 5, 9);
    }
  }

  /** @param {Band} band */
  background({ top, height }) {
    this.context.fillStyle = this.colour("track");
    this.context.fillRect(this.gutter, top, this.width - this.gutter, height);
  }

  /**
   * Slices that share a pixel become one mark, as strong as that pixel is busy.
   * @param {import("./model.js").Track} track @param {Band} band
   * @param {(item: number) => { colour: string, name: string, faint?: boolean }} lookOf
   */
  slices(track, band, lookOf) {
    const marks = new Marks(this.context, band);
    let at = Math.max(0, countUpTo(track.start, this.from) - 1);
    while (at < track.start.length && track.start[at] <= this.to) {
      const left = Math.max(this.gutter, this.x(track.start[at]));
      const width = Math.min(this.width, this.x(track.end[at])) - left;
      const { colour, name, faint } = lookOf(track.item[at]);
      const strength = faint ? 0.18 : 1;
      const pixel = Math.floor(left);
      let next = at + 1;
      if (width >= 1) {
        marks.add(pixel, Math.floor(left + width) - Number(width > 4), colour, strength);
      } else if (width >= 0) {
        next = Math.max(next, countUpTo(track.end, this.time(pixel + 1)));
        const busy = track.busyUntil(this.time(pixel + 1)) - track.busyUntil(this.time(pixel));
        const share = Math.ceil((4 * busy) / this.nsPerPixel) / 4;
        marks.add(pixel, pixel + 1, colour, strength * Math.min(1, 0.2 + 0.8 * share));
      }
      if (
        !faint &&
        width > 24 &&
        band.height > 13 &&
        this.context.measureText(name).width < width - 8
      ) {
        marks.flush();
        this.text(name, left + 4, band.top + band.height / 2, "#fff");
      }
      at = next;
    }
    marks.flush();
  }

  /**
   * A ring's use, with its peak at the top of the band. Each pixel shows the most in its time.
   * @param {import("./model.js").Ring} ring @param {Band} band @param {string} caption
   */
  counter({ times, values, peak, blockedNs }, { top, height }, caption) {
    const { context } = this;
    context.fillStyle = this.colour(blockedNs > 0 ? "alarm" : "quiet");
    context.globalAlpha = 0.55;
    let next = countUpTo(times, this.from);
    for (let x = this.gutter; x < this.width; ++x) {
      let most = values[next - 1] ?? 0;
      for (const end = this.time(x + 1); times[next] <= end; ++next) {
        most = Math.max(most, values[next]);
      }
      const bar = height * Math.min(1, most / peak);
      context.fillRect(x, top + height - bar, 1, bar);
    }
    context.globalAlpha = 1;
    const left = this.width - context.measureText(caption).width - 6;
    this.text(caption, left, top + height / 2, this.colour("text"));
  }

  /** Leaves the gutter alone from here on. */
  clipToPlot() {
    this.context.beginPath();
    this.context.rect(this.gutter, 0, this.width, this.height);
    this.context.clip();
    this.context.strokeStyle = this.colour("text");
    this.context.fillStyle = this.colour("text");
  }

  /** @param {number} start @param {number} end @param {Band} band */
  outline(start, end, { top, height }) {
    const left = Math.max(0, this.x(start));
    const right = Math.min(this.width + 2, this.x(end));
    this.context.lineWidth = 2;
    if (right >= left) this.context.strokeRect(left, top, Math.max(1, right - left), height);
  }

  /** @param {number} fromTime @param {Band} fromBand @param {number} toTime @param {Band} toBand */
  arrow(fromTime, fromBand, toTime, toBand) {
    const { context } = this;
    /** @param {number} time */
    const nearX = (time) => Math.max(-1e4, Math.min(1e4, this.x(time)));
    const [x0, y0] = [nearX(fromTime), fromBand.top + fromBand.height / 2];
    const [x1, y1] = [nearX(toTime), toBand.top + toBand.height / 2];
    context.lineWidth = 1;
    context.globalAlpha = 0.7;
    context.beginPath();
    context.moveTo(x0, y0);
    context.bezierCurveTo(x0 + 24, y0, x1 - 24, y1, x1, y1);
    context.stroke();
    context.beginPath();
    context.moveTo(x1, y1);
    context.lineTo(x1 - 7, y1 - 4);
    context.lineTo(x1 - 7, y1 + 4);
    context.fill();
  }
}
