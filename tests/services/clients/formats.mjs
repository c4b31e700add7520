// Compares the output formats with ClickHouse's, byte for byte. The argument is the folder where chdb is installed.
import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";

const clickhouse = new (createRequire(`${process.argv[2]}/`)("chdb").Session)();
const facts = JSON.parse(process.env.FACTS);

async function floegate(sql, format) {
  const response = await fetch(`http://127.0.0.1:${facts.HTTP}/?user=alice&password=wonderland&default_format=${format}`, { method: "POST", body: sql });
  return Buffer.from(await response.arrayBuffer());
}

const formats = (await floegate("SELECT name FROM system.formats", "TSV")).toString().trim().split("\n");
const settings = " SETTINGS output_format_write_statistics = 0";
const queries = [
  `${facts.Select.replace(/tab\\t/, "tab")}, CAST(NULL, 'Nullable(String)') AS \`no value\`, [(1, 'a')] AS pairs${settings}`,
  `SELECT number * 1234567 AS n, toString(number) AS s FROM numbers(60)${settings}`,
  `SELECT 1 AS a, 'x' AS b WHERE 0${settings}`,
];
let file = 0;
for (const format of formats.filter((name) => !/Parquet|Arrow|Null|Native|Progress/.test(name))) {
  // With no rows, ClickHouse writes the columnar JSON formats in two ways, depending on the plan.
  for (const sql of /Columns/.test(format) ? queries.slice(0, -1) : queries) {
    clickhouse.query(`INSERT INTO FUNCTION file('${process.cwd()}/${++file}', '${format}') ${sql}`);
    const want = fs.existsSync(`${file}`) ? fs.readFileSync(`${file}`, "latin1") : "";
    assert.equal((await floegate(sql, format)).toString("latin1"), want, `${format}: ${sql.slice(0, 50)}`);
  }
}

const summarised = `SELECT number AS n, toString(n) AS s, sum(1.5) AS f FROM numbers(3) GROUP BY n WITH TOTALS ORDER BY n${settings}, extremes = 1`;
for (const format of ["TSV", "CSV", "JSON", "JSONCompact", "JSONEachRow", "JSONColumnsWithMetadata", "Pretty", "PrettyCompact", "Vertical"]) {
  assert.equal((await floegate(summarised, format)).toString(), clickhouse.query(summarised, format), format);
}

for (const format of ["Native", "Parquet", "Arrow", "ArrowStream"]) {
  fs.writeFileSync(format, await floegate(facts.Select, format));
  const structure = facts.Values.map((value, i) => `c${i} ${value.Type}`).join(", ").replaceAll("'", "\\'");
  const verdict = clickhouse.query(`${facts.Check}file('${process.cwd()}/${format}', '${format}', '${structure}')`, "TSV");
  assert.equal(verdict.trim(), facts.NothingChanged, format);
}
clickhouse.cleanup();
console.log("passed");
