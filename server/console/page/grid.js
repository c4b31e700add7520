import { byId, element, isNumeric } from "./dom.js";

const ROW_HEIGHT = 24;
const SPARE_ROWS = 10;
const SAMPLED_ROWS = 500;

/** Shows a result. Only the rows in view exist as elements. */
export function showGrid({ names, types, rows }) {
  const grid = byId("grid");
  const sample = [...rows.slice(0, SAMPLED_ROWS), ...rows.slice(-SAMPLED_ROWS)];
  const longest = names.length === 1 ? 400 : 60;
  const widths = names.map((name, i) =>
    Math.min(Math.max(name.length, types[i].length * 0.85, ...sample.map((row) => (row[i] ?? "NULL").length)), longest));
  grid.style.setProperty("--columns", [String(rows.length).length, ...widths].map((width) => `calc(${width}ch + 23px)`).join(" "));
  const classes = types.map((type) => (isNumeric(type) ? "number" : ""));
  const cell = (value, i) =>
    element("div", { role: "cell", className: value === null ? `${classes[i]} null` : classes[i], title: value ?? "" }, value ?? "NULL");
  const heading = (name, i) => element("div", { role: "columnheader", className: classes[i] }, name, element("small", {}, types[i]));
  const body = element("div", { className: "body" });
  body.style.height = `${rows.length * ROW_HEIGHT}px`;
  grid.replaceChildren(element("div", { role: "row", className: "head" }, element("div"), ...names.map(heading)), body);
  grid.onscroll = () => {
    const first = Math.max(Math.floor(grid.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const visible = rows.slice(first, first + Math.ceil(screen.height / ROW_HEIGHT) + Math.ceil(innerHeight / ROW_HEIGHT) + SPARE_ROWS);
    body.style.paddingTop = `${first * ROW_HEIGHT}px`;
    body.replaceChildren(...visible.map((row, i) =>
      element("div", { role: "row" }, element("div", { className: "ordinal" }, String(first + i + 1)), ...row.map(cell))));
  };
  grid.scrollTop = 0;
  grid.onscroll();
}

/** Text that a spreadsheet would take for a formula gets an apostrophe before it. */
function csvField(value, isNumber) {
  if (value === null || isNumber) return value ?? "";
  return `"${(/^[=+\-@\t\r]/.test(value) ? "'" : "") + value.replaceAll('"', '""')}"`;
}

export function downloadCSV({ names, types, rows }) {
  const numeric = types.map(isNumeric);
  const lines = [names.map((name) => csvField(name, false)), ...rows.map((row) => row.map((value, i) => csvField(value, numeric[i])))];
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.map((fields) => `${fields.join(",")}\r\n`).join("")], { type: "text/csv" }));
  element("a", { href, download: "result.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
