// Times table formats and unusual shapes beside ClickHouse and DuckDB, and then the cost of deleted rows.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { judge } from "./compare.mjs";
import { startGateway } from "./gateway.mjs";
import { ClickHouse, openDuckDB } from "./peers.mjs";
import { benchDir, dataSet, ownCPU, readQueries } from "./workload.mjs";

const ROUNDS = 3;
const SLOW_MS = 1000; // a contestant that takes longer is run once
const everySum = Array.from({ length: 1000 }, (_, i) => `sum(c${i})`).join(", ");

/** Returns the median run's milliseconds, elapsed and of CPU, after a warm-up; and the answer. */
async function time(run, cpu) {
  const runs = [];
  do {
    const [start, startCPU] = [performance.now(), cpu()];
    const answer = await run();
    runs.push({ elapsed: performance.now() - start, cpu: cpu() - startCPU, answer });
  } while (runs.length <= ROUNDS && runs.at(-1).elapsed < SLOW_MS);
  const counted = runs.slice(runs.length > 1 ? 1 : 0).sort((a, b) => a.elapsed - b.elapsed);
  return counted[(counted.length - 1) >> 1];
}

/** Holds when every answer is right and no query is slower than the faster peer. */
export async function lake(_, { only }) {
  const [root, project] = [dataSet("lake"), process.cwd()];
  const [warm] = await startGateway(root);
  const forgetful = path.join(root, "no-cache.yaml");
  fs.writeFileSync(forgetful, "metadata_cache: 0\n");
  const [cold] = await startGateway(root, 1, ["--config", forgetful]);
  const clickhouse = new ClickHouse(root);
  const duckdb = await openDuckDB();

  const print = (name, ...cells) => console.log(name.padEnd(22) + cells.map((c) => c.padStart(15)).join(""));
  print("ms (CPU ms)", "clickhouse", "duckdb", "no cache", "metadata", "x no cache", "x metadata");
  let holds = true;
  for (const query of readQueries(path.join(benchDir, "lake.sql")).filter(({ name }) => name.match(only))) {
    const sql = query.sql.replace("EVERY_SUM", everySum).replace("('", `('${root}/`);
    const peers = [await time(() => clickhouse.query(sql), ownCPU)];
    if (peers[0].answer.error) throw new Error(`ClickHouse fails ${query.name}: ${peers[0].answer.error}`);
    if (sql.includes(" file(")) peers.push(await time(() => duckdb.runAndReadAll(sql.replace(/file\((.*?)\)/, "$1")), ownCPU));
    const ours = [];
    for (const node of [cold, warm]) {
      if (node === warm) await node.query(sql, { use_data_cache: 0 });
      ours.push(await time(() => node.query(sql, { use_data_cache: 0 }), () => node.cpu()));
      const { verdict, why } = judge(peers[0].answer, ours.at(-1).answer);
      if (verdict !== "ok") throw new Error(`${query.name}: ${verdict}: ${why}`);
    }
    const speedUps = ours.map(({ elapsed }) => Math.min(...peers.map((peer) => peer.elapsed)) / elapsed);
    holds &&= speedUps[1] >= 1;
    print(query.name, ...[peers[0], peers[1], ...ours].map((t) => (t ? `${t.elapsed.toFixed(0)} (${t.cpu.toFixed(0)})` : "-")),
      ...speedUps.map((v) => v.toFixed(2)));
  }
  if ("deletes".match(only)) {
    execFileSync("go", ["test", "./tests/lake", "-run", "^$", "-bench", "Deletes"], { cwd: project, stdio: "inherit", env: { ...process.env, CGO_ENABLED: 0 } });
  }
  return holds;
}
