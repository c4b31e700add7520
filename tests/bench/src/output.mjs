import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { promisify } from "node:util";
import { freePorts, startChild, startGateway } from "./gateway.mjs";
import { ClickHouse, openDuckDB } from "./peers.mjs";
import { dataSet, icebergLocal, median, ownCPU } from "./workload.mjs";

const ROUNDS = 3;
const CODECS = "SETTINGS output_format_parquet_compression_method = 'snappy', output_format_arrow_compression_method = 'none'";
const root = dataSet("web");
const events = icebergLocal(root)("events");
const tenMillion = `SELECT * FROM ${events} WHERE event_id < 10000000`;

/** Reads an answer to its end with curl, which costs less than this process would. */
const fetchAll = (node, sql, settings) =>
  promisify(execFile)("curl", ["-sSf", "-o", "/dev/null", "--data-binary", sql, `http://127.0.0.1:${node.httpPort}/?${new URLSearchParams(settings)}`]);

/** An endpoint that accepts every document of a bulk request. */
async function bulkEndpoint() {
  const server = http.createServer((request, response) => {
    let lines = 0;
    request.on("data", (part) => { for (let at = -1; (at = part.indexOf(10, at + 1)) >= 0; ) lines++; });
    request.on("end", () => response.end(`{"errors":false,"items":[${Array(lines / 2).fill('{"index":{"status":201}}')}]}`));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Times results and exports of the race's table, under default settings, each on nodes that have just started. */
export async function output(_, options) {
  const out = fs.mkdtempSync(path.join(root, "benchmark-"));
  process.on("exit", () => fs.rmSync(out, { recursive: true }));
  const [clickhouse, duckdb] = [new ClickHouse(root), await openDuckDB()];
  await duckdb.run("SET preserve_insertion_order = false");
  const fanOut = options.cluster ? { object_storage_cluster: "swarm" } : {};

  async function compare(name, sql, peers) {
    if (!name.match(options.only)) return;
    const nodes = await startGateway(root, options.cluster ? 3 : 1);
    const contestants = { floegate: () => fetchAll(nodes[0], sql, fanOut), ...(options.cluster ? {} : peers) };
    const samples = Object.fromEntries(Object.keys(contestants).map((who) => [who, []]));
    for (let round = 0; round < ROUNDS; round++) {
      for (const [who, run] of Object.entries(contestants)) {
        const cpu = who === "floegate" ? () => nodes.reduce((sum, node) => sum + node.cpu(), 0) : ownCPU;
        const [start, startCPU] = [performance.now(), cpu()];
        await run();
        const taken = [performance.now() - start, cpu() - startCPU];
        const files = fs.readdirSync(out).map((file) => path.join(out, file));
        if (files.length) execFileSync("sync", files); // which only floegate has done itself
        samples[who].push([...taken, performance.now() - start]);
        for (const file of files) fs.rmSync(file);
      }
    }
    const seconds = (taken, figure) => (median(taken.map((run) => run[figure])) / 1000).toFixed(2);
    const cells = Object.entries(samples).map(([who, taken]) => `${who} ${seconds(taken, 0)} s (${seconds(taken, 1)} s CPU, stored after ${seconds(taken, 2)} s)`);
    console.log(`${name.padEnd(20)}${cells.join("; ")}; floegate's peak ${nodes.map((node) => node.peakMiB())} MiB`);
    for (const node of nodes) node.process.kill();
  }

  const [port] = await freePorts(1);
  await once(startChild("node", [path.join(import.meta.dirname, "discard.mjs"), port], { stdio: ["ignore", "pipe", "inherit"] }).stdout, "data");
  const insert = (place, format, sql) => () => {
    const sink = place.startsWith("http:") ? "url" : "file";
    const { error } = clickhouse.query(`INSERT INTO FUNCTION ${sink}('${place}', '${format}') ${sql} ${CODECS}, engine_file_truncate_on_insert = 1`);
    if (error) throw new Error(error);
  };
  for (const format of ["Native", "TSV", "CSV", "JSONEachRow", "Parquet", "Arrow"]) {
    await compare(`send ${format}`, `${tenMillion} FORMAT ${format} ${CODECS}`, {
      "ClickHouse to a socket": insert(`http://127.0.0.1:${port}/`, format, tenMillion),
      "to /dev/null": insert("/dev/null", format, tenMillion),
    });
  }
  for (const [suffix, format, copying] of [["txt", "TSV", "FORMAT csv, DELIMITER '|'"], ["parquet", "Parquet", "FORMAT parquet"]]) {
    const file = `${out}/events.${suffix}`;
    await compare(`export ${suffix}`, `SELECT exportdata(*, path = '${out}/\${nodeName}.${suffix}') FROM ${events}`, {
      ClickHouse: insert(file, format, `SELECT * FROM ${events}`),
      DuckDB: () => duckdb.run(`COPY (FROM read_parquet('${root}/events/data/**/*.parquet', hive_partitioning = false)) TO '${file}' (${copying})`),
    });
  }
  await compare("export documents", `SELECT * FROM exportdata((${tenMillion}), url = '${await bulkEndpoint()}', index = 'i')`,
    { "ClickHouse as JSONEachRow": insert("/dev/null", "JSONEachRow", tenMillion) });
  return true;
}
