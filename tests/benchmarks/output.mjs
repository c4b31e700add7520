// Times results and exports of a large Iceberg table beside embedded ClickHouse and DuckDB. Run `make build` first.
//
//   node tests/benchmarks/output.mjs ROOT PEERS [FILTER [RUNS]]
//
// ROOT holds the table `events`, and PEERS is a folder where the npm packages chdb and @duckdb/node-api are installed.
// Each figure is the median of the runs, three by default, with floegate's data cache off.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { createRequire } from "node:module";
import path from "node:path";
import { promisify } from "node:util";

const [root, peers] = process.argv.slice(2, 4).map((folder) => path.resolve(folder));
const wanted = new RegExp(process.argv[4] ?? "");
const runs = Number(process.argv[5] ?? 3);
const require = createRequire(`${peers}/`);
const program = path.join(import.meta.dirname, "../../bin/floegate");
const out = fs.mkdtempSync(path.join(root, "benchmark-"));
process.on("exit", () => fs.rmSync(out, { recursive: true }));
process.chdir(root);

const clickhouse = new (require("chdb").Session)();
const duckdb = await (await require("@duckdb/node-api").DuckDBInstance.create()).connect();
const events = `icebergLocal('${root}/events')`;
const tenMillion = `SELECT * FROM ${events} WHERE event_id < 10000000`;

async function startNode() {
  const child = spawn(program, ["serve", "--files-root", root, "--tcp-port", 0, "--http-port", 0], { stdio: ["ignore", "ignore", "pipe"] });
  process.on("exit", () => child.kill());
  const [line] = await once(child.stderr, "data");
  child.stderr.resume();
  const figure = (file, pattern) => fs.readFileSync(`/proc/${child.pid}/${file}`, "utf8").match(pattern).slice(1).map(Number);
  return {
    ask: (sql, settings = "use_data_cache=0", ...options) =>
      promisify(execFile)("curl", ["-sSf", "-o", "/dev/null", ...options, "--data-binary", sql, `http://${JSON.parse(line).http}/?${settings}`]),
    cpu: () => figure("stat", /^(?:\S+ ){13}(\d+) (\d+)/).reduce((a, b) => a + b) / 100,
    peak: () => Math.round(figure("status", /VmHWM:\s+(\d+)/)[0] / 1024),
    stop: () => child.kill(),
  };
}

const ownCPU = () => Object.values(process.cpuUsage()).reduce((a, b) => a + b) / 1e6;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function compare(name, sql, others) {
  if (!wanted.test(name)) return;
  const node = await startNode();
  const contestants = { floegate: () => node.ask(sql), ...others };
  const samples = Object.fromEntries(Object.keys(contestants).map((who) => [who, []]));
  for (let round = 0; round < runs; round++) {
    for (const [who, run] of Object.entries(contestants)) {
      const cpu = who === "floegate" ? node.cpu : ownCPU;
      const [startTime, startCPU] = [performance.now(), cpu()];
      await run();
      samples[who].push([(performance.now() - startTime) / 1000, cpu() - startCPU]);
      for (const file of fs.readdirSync(out)) fs.rmSync(path.join(out, file));
    }
  }
  const cells = Object.entries(samples).map(([who, taken]) =>
    `${who} ${median(taken.map((run) => run[0])).toFixed(2)} s (${median(taken.map((run) => run[1])).toFixed(2)} s CPU)`);
  console.log(`${name.padEnd(20)}${cells.join("; ")}; floegate's peak ${node.peak()} MiB`);
  node.stop();
}

const codecs = "SETTINGS output_format_parquet_compression_method = 'snappy', output_format_arrow_compression_method = 'none'";
const writeFile = (file, format, sql) => () =>
  clickhouse.query(`INSERT INTO FUNCTION file('${file}', '${format}') ${sql} ${codecs}, engine_file_truncate_on_insert = 1`);
const copy = (file, options) => () =>
  duckdb.run(`COPY (FROM read_parquet('${root}/events/data/**/*.parquet', hive_partitioning = false)) TO '${file}' (${options})`);

for (const format of ["Native", "TSV", "CSV", "JSONEachRow", "Parquet", "Arrow"]) {
  await compare(`send ${format}`, `${tenMillion} FORMAT ${format} ${codecs}`, { ClickHouse: writeFile("/dev/null", format, tenMillion) });
}

await duckdb.run("SET preserve_insertion_order = false");
for (const [name, format, options] of [["txt", "TSV", "FORMAT csv, DELIMITER '|'"], ["parquet", "Parquet", "FORMAT parquet"]]) {
  const file = `${out}/events.${name}`;
  await compare(`export ${name}`, `SELECT exportdata(*, path = '${file}') FROM ${events}`,
    { ClickHouse: writeFile(file, format, `SELECT * FROM ${events}`), DuckDB: copy(file, options) });
}

const bulk = http.createServer((request, response) => {
  let lines = 0;
  request.on("data", (part) => { for (let at = -1; (at = part.indexOf(10, at + 1)) >= 0; ) lines++; });
  request.on("end", () => response.end(`{"errors":false,"items":[${Array(lines / 2).fill('{"index":{"status":201}}')}]}`));
});
await once(bulk.listen(0, "127.0.0.1"), "listening");
await compare("export documents", `SELECT * FROM exportdata((${tenMillion}), url = 'http://127.0.0.1:${bulk.address().port}', index = 'i')`,
  { "ClickHouse as JSONEachRow": writeFile("/dev/null", "JSONEachRow", tenMillion) });

if (wanted.test("slow client")) {
  const node = await startNode();
  await node.ask(`SELECT * FROM ${events}`, "", "--limit-rate", "100M");
  console.log(`slow client, with the data cache on: floegate's peak ${node.peak()} MiB`);
}
clickhouse.cleanup();
process.exit();
