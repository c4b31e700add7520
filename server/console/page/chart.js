import { byId, count, element, isNumeric, shape } from "./dom.js";

const COLOURS = ["#1f83cc", "#e8823a", "#2e9e6b", "#b0579e", "#c9a227", "#7a6ff0"];
const MARGIN = { left: 70, right: 45, top: 34, bottom: 30 };
const MAX_BARS = 300;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const toNumber = (text) => (text === null ? NaN : Number(text));

function range(values) {
  return values.reduce(([low, high], n) => (Number.isFinite(n) ? [Math.min(low, n), Math.max(high, n)] : [low, high]), [Infinity, -Infinity]);
}

/** Returns round values that span the data and zero. */
function ticks(values) {
  const [low, high] = range([0, ...values.flatMap(range)]);
  const rough = (high - low || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough * 0.999);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, i) => (first + i) * step);
}

/** Draws each numeric column against the first column, or against the row's number if there is only one. */
export function showChart({ names, types, rows: all }, kind) {
  const chart = byId("chart");
  const series = names.map((_, i) => i).filter((i) => isNumeric(types[i]) && (i > 0 || names.length === 1)).slice(0, COLOURS.length);
  if (!series.length || !all.length) return chart.replaceChildren(element("p", {}, "A chart needs rows, and a numeric column after the first."));
  const rows = kind === "bar" ? all.slice(0, MAX_BARS) : all;
  const labels = rows.map((row, i) => (names.length === 1 ? String(i + 1) : row[0] ?? "NULL"));
  let places = labels.map((label) => (/Date/.test(types[0]) ? Date.parse(`${label.replace(" ", "T")}${label.length > 10 ? "Z" : ""}`) : Number(label)));
  if (kind === "bar" || !places.every(Number.isFinite)) places = labels.map((_, i) => i);
  const order = places.map((_, i) => i).sort((a, b) => places[a] - places[b]);
  const values = series.map((column) => rows.map((row) => toNumber(row[column])));

  const { clientWidth: width, clientHeight: height } = chart;
  const levels = ticks(values);
  const [first, last] = kind === "bar" ? [-0.5, rows.length - 0.5] : range(places);
  const x = (place) => MARGIN.left + ((place - first) / (last - first || 1)) * (width - MARGIN.left - MARGIN.right);
  const y = (n) => height - MARGIN.bottom - ((n - levels[0]) / (levels.at(-1) - levels[0])) * (height - MARGIN.top - MARGIN.bottom);
  const svg = shape("svg", { width, height, role: "img" });
  for (const level of levels) {
    svg.append(shape("line", { x1: MARGIN.left, x2: width - MARGIN.right, y1: y(level), y2: y(level) }),
      shape("text", { x: MARGIN.left - 8, y: y(level) + 4, "text-anchor": "end" }, compact.format(level)));
  }
  let free = 0;
  for (const row of order) {
    const label = labels[row].slice(0, 24);
    const half = label.length * 3.6 + 6;
    if (x(places[row]) - half < free) continue;
    free = x(places[row]) + half;
    svg.append(shape("text", { x: x(places[row]), y: height - 10, "text-anchor": "middle" }, label));
  }
  const legend = shape("text", { x: MARGIN.left, y: 18 });
  series.forEach((column, s) => {
    const known = order.filter((row) => Number.isFinite(values[s][row]));
    legend.append(shape("tspan", { fill: COLOURS[s], dx: s ? 18 : 0 }, `■ ${names[column]}`));
    if (kind === "line") {
      return svg.append(shape("polyline", { stroke: COLOURS[s], points: known.map((row) => `${x(places[row])},${y(values[s][row])}`).join(" ") }));
    }
    const thickness = ((x(1) - x(0)) * 0.8) / series.length;
    for (const row of known) {
      const [top, bottom] = range([y(0), y(values[s][row])]);
      svg.append(shape("rect", { x: x(row - 0.4) + s * thickness, y: top, width: thickness, height: bottom - top, fill: COLOURS[s] },
        shape("title", {}, `${labels[row]}: ${rows[row][column]}`)));
    }
  });
  if (rows.length < all.length) legend.append(shape("tspan", { dx: 18 }, `first ${MAX_BARS} of ${count(all.length)} rows`));
  svg.append(legend);
  chart.replaceChildren(svg);
}
