import fs from "node:fs";
import path from "node:path";

export const benchDir = path.dirname(import.meta.dirname);
export const dataSet = (name) => path.join(process.env.BENCH_HOME, "data", name);

/** Reads one query a line; each is named by the comment above it and its line number. */
export function readQueries(file) {
  let name = "";
  return fs.readFileSync(file, "utf8").split("\n").flatMap((line, i) => {
    if (line.startsWith("--")) name = line.slice(2).trim();
    else if (line.trim()) return [{ name, id: `${path.basename(file)}:${i + 1}`, sql: line }];
    return [];
  });
}

/** Replaces each {table} with what `source` makes of its name. */
export const bind = (sql, source) => sql.replace(/(?<=\s)\{([a-z_]+)\}/g, (_, table) => source(table));

export const icebergLocal = (root) => (table) => `icebergLocal('${root}/${table}')`;

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const geomean = (values) => Math.exp(values.reduce((sum, v) => sum + Math.log(v), 0) / values.length);

/** The milliseconds of CPU time that this process, and so the embedded peers, have used. */
export const ownCPU = () => Object.values(process.cpuUsage()).reduce((a, b) => a + b) / 1000;
