import { once } from "node:events";
import path from "node:path";
import { judge } from "./compare.mjs";
import { freePorts, startChild, startGateway } from "./gateway.mjs";
import { ClickHouse, openDuckDB } from "./peers.mjs";
import { bind, dataSet, geomean, icebergLocal, median, readQueries, benchDir } from "./workload.mjs";

const ROUNDS = 3;
const SMOOTHING_MS = 5; // added to both sides of a ratio, so that tiny queries cannot dominate the mean

export async function slowS3(root) {
  const [port] = await freePorts(1);
  const script = path.join(import.meta.dirname, "slow-s3.mjs");
  await once(startChild("node", [script, root, port], { stdio: ["ignore", "pipe", "inherit"] }).stdout, "data");
  return (table) => `icebergS3('http://127.0.0.1:${port}/lake/${table}/', NOSIGN)`;
}

/** Runs the contestants in turn, a warm-up and then ROUNDS times; returns each one's median milliseconds. */
async function time(contestants) {
  const samples = Object.fromEntries(Object.keys(contestants).map((name) => [name, []]));
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, run] of Object.entries(contestants)) {
      const start = performance.now();
      await run();
      if (round > 0) samples[name].push(performance.now() - start);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, ms]) => [name, median(ms)]));
}

/** Holds when every answer is right and the speed-ups reach `--need UNCACHED,CACHED[,WORST]`. */
export async function race([file], options) {
  const queries = readQueries(file ?? path.join(benchDir, `${options.data}.sql`)).filter(({ name }) => name.match(options.only));
  const root = dataSet(options.data);
  const [node] = await startGateway(root, options.cluster ? 3 : 1);
  const fanOut = options.cluster ? { object_storage_cluster: "swarm" } : {};
  const source = options.s3 ? await slowS3(root) : icebergLocal(root);
  const parquetFiles = (table) => `read_parquet('${root}/${table}/data/**/*.parquet', hive_partitioning = false)`;
  const clickhouse = new ClickHouse(root);
  const duckdb = options.s3 ? null : await openDuckDB();

  const rows = [];
  const print = (name, ...cells) => console.log(name.padEnd(22) + cells.map((c) => c.padStart(12)).join(""));
  print("ms", "clickhouse", "duckdb", "uncached", "cached", "x uncached", "x cached");
  for (const query of queries) {
    const sql = bind(query.sql, source);
    const want = clickhouse.query(sql);
    if (want.error) throw new Error(`ClickHouse fails ${query.name}: ${want.error}`);
    const floegate = (settings) => async () => {
      const { verdict, why } = judge(want, await node.query(sql, { ...fanOut, ...settings }));
      if (verdict !== "ok") throw new Error(`${query.name}: ${verdict}: ${why}`);
    };
    const ms = await time({
      clickhouse: () => clickhouse.query(sql),
      ...(duckdb && { duckdb: () => duckdb.runAndReadAll(bind(query.sql, parquetFiles)) }),
      uncached: floegate({ use_data_cache: 0 }),
      cached: floegate({}),
    });
    const best = Math.min(ms.clickhouse, ms.duckdb ?? Infinity) + SMOOTHING_MS;
    const speedUps = [ms.uncached, ms.cached].map((ours) => best / (ours + SMOOTHING_MS));
    rows.push(speedUps);
    print(query.name, ...[ms.clickhouse, ms.duckdb, ms.uncached, ms.cached].map((v) => v?.toFixed(0) ?? "-"),
      ...speedUps.map((v) => v.toFixed(2)));
  }

  const columns = [0, 1].map((i) => rows.map((row) => row[i]));
  const [uncached, cached] = columns.map((c) => `${geomean(c).toFixed(2)}x (worst ${Math.min(...c).toFixed(2)}x)`);
  console.log(`race: against the faster peer of each query, uncached ${uncached}, cached ${cached}`);
  const figures = [...columns.map(geomean), Math.min(...rows.flat())];
  return (options.need ?? "1,1").split(",").every((need, i) => figures[i] >= +need);
}
