// The small charts of request rate and latency.

import { h } from "./dom.js";

const POINTS = 60;
const [WIDTH, HEIGHT, MARGIN] = [120, 32, 3];
const STEP_MS = 1000;

/** @type {{ rate: number, latencyUs: number }[]} */
const points = [];
/** @type {{ stats: import("./api.js").Stats, timeMs: number } | undefined} */
let last;

/** @param {import("./api.js").Stats} stats */
export function sample(stats) {
  const timeMs = performance.now();
  if (last && timeMs - last.timeMs < STEP_MS) return;
  // The counts go back when the server restarts, or its statistics are reset.
  if (last && stats.requests >= last.stats.requests) {
    const requests = stats.requests - last.stats.requests;
    const latencyUs = requests && (stats.latencyUs - last.stats.latencyUs) / requests;
    points.push({ rate: (requests * 1000) / (timeMs - last.timeMs), latencyUs });
    if (points.length > POINTS) points.shift();
  }
  last = { stats, timeMs };
}

export function charts() {
  const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
  /** @param {number} us */
  const duration = (us) =>
    us === 0 ? "–" : us < 1000 ? `${us.toFixed(0)} µs` : `${(us / 1000).toFixed(1)} ms`;
  return [
    chart(
      "requests/s",
      points.map((point) => point.rate),
      compact,
    ),
    chart(
      "mean latency",
      points.map((point) => point.latencyUs),
      duration,
    ),
  ];
}

/**
 * @param {string} label
 * @param {number[]} series
 * @param {(value: number) => string} show
 */
function chart(label, series, show) {
  const peak = Math.max(...series, 0);
  const line = series.map((value, index) => {
    const x = ((POINTS - series.length + index) / (POINTS - 1)) * WIDTH;
    return `${x.toFixed(1)},${(HEIGHT - MARGIN - (value / (peak || 1)) * (HEIGHT - 2 * MARGIN)).toFixed(1)}`;
  });
  const summary = `${label}, at most ${show(peak)} lately`;
  return h(
    "figure",
    { title: summary },
    h("figcaption", {}, h("b", {}, show(series.at(-1) ?? 0)), h("span.quiet", {}, label)),
    h(
      "svg",
      { width: WIDTH, height: HEIGHT, role: "img", "aria-label": summary },
      h("polyline", { points: line.join(" ") }),
    ),
  );
}
