// Prints ClickHouse's median microseconds to look up a random key. The arguments are the folder where chdb is
// installed, the table's address and its number of rows.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const [chdb, table, rows] = process.argv.slice(2);
const clickhouse = new (createRequire(`${chdb}/`)("chdb").Session)();
const times = Array.from({ length: 9 }, () => {
  const [key, start] = [`user-${String(Math.floor(Math.random() * rows)).padStart(9, "0")}`, performance.now()];
  assert.ok(clickhouse.query(`SELECT * FROM deltaLake('${table}', 'floe', 'floesecret') WHERE id = '${key}' LIMIT 1`, "TSV").startsWith(key));
  return performance.now() - start;
});
clickhouse.cleanup();
console.log(Math.round(1000 * times.toSorted((a, b) => a - b)[4]));
