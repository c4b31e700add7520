// ClickHouse reading floegate through remote(). The argument is the folder where chdb is installed.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const clickhouse = new (createRequire(`${process.argv[2]}/`)("chdb").Session)();
const facts = JSON.parse(process.env.FACTS);
const ask = (sql) => clickhouse.query(sql, "TSV").trimEnd();
const remote = (table) => `remote('127.0.0.1:${facts.TCP}', ${table}, 'alice', 'wonderland')`;

const everyType = remote(`view(${facts.Select})`);
assert.equal(ask(`SELECT * FROM ${everyType}`), ask(facts.Select));
assert.equal(ask(facts.Check + everyType), facts.NothingChanged);
assert.equal(ask(`SELECT name FROM ${remote("system.tables")} WHERE database = 'default'`), "events");
assert.match(ask(`DESCRIBE ${remote("default.events")}`), /^event_date\tDate32/);
assert.equal(ask(`SELECT count(), max(event_id) + 1 FROM ${remote("default.events")} WHERE event_date >= '2026-03-05'`), "1000\t3000");
assert.equal(
  ask(`SELECT toDayOfMonth(event_date) AS day, count() FROM ${remote("default.events")} WHERE device IN ('tv', 'phone', 'desktop', 'tablet')
    AND url LIKE 'https%' AND bytes > -1.5 GROUP BY day ORDER BY day LIMIT 2`),
  "1\t500\n2\t500",
);
assert.equal(ask(`SELECT count() FROM ${remote("default.events")} WHERE event_id GLOBAL IN (SELECT number FROM numbers(7))`), "7");
clickhouse.cleanup();
console.log("passed");
