// @clickhouse/client, over HTTP. The argument is the folder where it is installed.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const { createClient, TupleParam } = createRequire(`${process.argv[2]}/`)("@clickhouse/client");
const facts = JSON.parse(process.env.FACTS);
const client = createClient({
  url: `http://127.0.0.1:${facts.HTTP}`,
  username: "alice",
  password: "wonderland",
  compression: { request: true, response: true },
  clickhouse_settings: { output_format_json_quote_64bit_integers: 1, output_format_json_quote_decimals: 1 },
});
const rows = async (query, query_params) => (await client.query({ query, query_params, format: "JSONEachRow" })).json();

assert.ok((await client.ping()).success);
const { meta, data: [row] } = await (await client.query({ query: facts.Select })).json();
assert.deepEqual(meta.map((column) => column.type), facts.Values.map((value) => value.Type));
for (const { name, type } of meta) if (type.startsWith("Tuple")) row[name] = new TupleParam(row[name]);
const placeholders = meta.map(({ name, type }) => `{${name}:${type}} AS ${name}`).join(", ");
assert.deepEqual(await rows(`${facts.Check}(SELECT ${placeholders})`, row), [{ verdict: facts.NothingChanged }]);

assert.deepEqual(await rows("SHOW TABLES"), [{ name: "events" }]);
assert.equal((await rows("DESCRIBE events"))[2].name, "event_id");
await assert.rejects(rows("SELECT * FROM nothing"), { code: "60", type: "UNKNOWN_TABLE" });
await assert.rejects(rows("SELECT number, throwIf(number = 300000) FROM system.numbers"));
await client.close();
console.log("passed");
