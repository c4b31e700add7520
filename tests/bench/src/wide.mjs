import fs from "node:fs";
import path from "node:path";
import { judge } from "./compare.mjs";
import { startGateway } from "./gateway.mjs";
import { ClickHouse, openDuckDB } from "./peers.mjs";
import { benchDir, bind, dataSet, geomean, median, ownCPU, readQueries } from "./workload.mjs";

const root = dataSet("");
const folderOf = (table) => ["web", "shop"].map((set) => path.join(root, set, table)).find(fs.existsSync);
const list = (item) => Array.from({ length: 100_000 }, (_, i) => item(i)).join(", ");

/** Gives the text of a {name}, for an engine that reads a folder as `reader` says. */
const expand = (reader) => (name) => ({
  visits: () => `(SELECT * FROM ${reader(folderOf("events"))} WHERE event_date <= '2026-03-10')`,
  sales: () => `(SELECT * FROM ${reader(folderOf("lines"))} WHERE order_id < 2500000)`,
  integers: () => list((i) => i * 37),
  strings: () => list((i) => `'${i * 37}'`),
  pairs: () => list((i) => `(${i}, ${i % 50})`),
})[name]?.() ?? reader(folderOf(name));

const iceberg = expand((folder) => `icebergLocal('${folder}')`);
const parquet = expand((folder) => `read_parquet('${folder}/data/**/*.parquet', hive_partitioning = false)`);

/** Returns the last answer, and the median milliseconds of wall and CPU time. */
async function measure(runs, cpu, run) {
  const [walls, cpus] = [[], []];
  let answer;
  while (walls.length < runs) {
    const [startWall, startCPU] = [performance.now(), cpu()];
    answer = await run();
    walls.push(performance.now() - startWall);
    cpus.push(cpu() - startCPU);
  }
  return { answer, wall: median(walls), cpu: Math.max(median(cpus), 10) };
}

/** Times each query of wide.sql with the data cache off. Holds when every answer is ClickHouse's. */
export async function wide([file = path.join(benchDir, "wide.sql")], options) {
  const queries = readQueries(file).filter(({ name }) => name.match(options.only));
  const [node] = await startGateway(root);
  const clickhouse = new ClickHouse(root);
  const duckdb = options.duckdb && await openDuckDB();
  clickhouse.query("SET max_query_size = 16000000, max_ast_elements = 1000000, max_expanded_ast_elements = 10000000");
  const ours = (sql) => node.query(sql, { use_data_cache: 0 });
  for (const sql of ["SELECT max(status) FROM {visits}", "SELECT max(quantity) FROM {lines}"].map((warmUp) => bind(warmUp, iceberg))) {
    clickhouse.query(sql);
    await ours(sql);
  }

  const print = (name, ...cells) => console.log(name.padEnd(30) + cells.map((cell) => cell.padStart(11)).join(""));
  print("ms", "clickhouse", "cpu", "floegate", "cpu", "x wall", "x cpu", ...(duckdb ? ["duckdb", "cpu"] : []));
  const results = [];
  for (const { name, sql } of queries) {
    const theirs = await measure(+options.runs, ownCPU, () => clickhouse.query(bind(sql, iceberg)));
    const mine = await measure(+options.runs, () => node.cpu(), () => ours(bind(sql, iceberg)));
    const duck = duckdb && await measure(+options.runs, ownCPU, () => duckdb.runAndReadAll(bind(sql, parquet))).catch(() => null);
    const { why } = judge(theirs.answer, mine.answer);
    const result = { name, wall: theirs.wall / mine.wall, cpu: theirs.cpu / mine.cpu, fault: theirs.answer.error ?? why };
    results.push(result);
    print(name, ...[theirs.wall, theirs.cpu, mine.wall, mine.cpu].map((ms) => ms.toFixed(0)), result.wall.toFixed(2), result.cpu.toFixed(2),
      ...(duck ? [duck.wall.toFixed(0), duck.cpu.toFixed(0)] : []));
    if (result.fault) console.log(`  ${result.fault.slice(0, 300)}`);
  }
  for (const by of ["wall", "cpu"]) {
    const worst = results.toSorted((a, b) => a[by] - b[by]).slice(0, 3).map((result) => `${result.name} ${result[by].toFixed(2)}x`);
    console.log(`wide: by ${by} time, ${geomean(results.map((result) => result[by])).toFixed(2)}x ClickHouse on ${results.length} queries; worst ${worst.join(", ")}`);
  }
  return results.every((result) => !result.fault);
}
