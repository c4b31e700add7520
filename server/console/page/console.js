import { showChart } from "./chart.js";
import { MAX_ROWS, ask, newId, run } from "./client.js";
import { byId, count, duration, element } from "./dom.js";
import { startEditor, statement } from "./editor.js";
import { downloadCSV, showGrid } from "./grid.js";
import { learnVocabulary, showSchema } from "./schema.js";

const POLL_MS = 250;
const VIEWS = ["table", "line", "bar"];
const NOTHING = { names: [], types: [], rows: [] };
const session = { session_id: newId(), session_timeout: 3600 };
let result = NOTHING;
let view = "table";
let running = null;

function showError(error) {
  byId("error").hidden = !error;
  byId("error").textContent = error?.message ?? "";
}

function showResult() {
  for (const name of VIEWS) byId(name).ariaPressed = String(name === view);
  byId("download").disabled = !result.names.length;
  byId("grid").hidden = view !== "table";
  byId("chart").hidden = view === "table";
  if (view === "table") showGrid(result);
  else showChart(result, view);
}

async function followProgress(query) {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, POLL_MS));
    const processes = running === query ? await ask("SHOW PROCESSLIST").catch(() => []) : [];
    if (running !== query) return;
    const own = processes.find((process) => process.query_id === query.id);
    if (own?.total_rows_approx > 0) byId("progress").value = own.read_rows / own.total_rows_approx;
    if (own) byId("status").textContent = `${count(own.read_rows)} rows read in ${duration(own.elapsed)}`;
  }
}

/** Draws a bar for each node's time in each fragment, and last for the whole query on the initiator. */
async function showFragments(id) {
  const [record] = await ask(`SELECT fragments, nodeName() AS node, result_rows AS rows, read_rows, query_duration_ms / 1000 AS seconds
    FROM system.query_log WHERE query_id = {id:String}`, { id });
  if (!record || running) return;
  const byNode = (a, b) => a.node.localeCompare(b.node);
  const stages = Map.groupBy([...record.fragments.sort(byNode), { ...record, name: `Result, from ${count(record.read_rows)} rows read` }], (part) => part.name);
  const longest = Math.max(record.seconds, ...record.fragments.map((part) => part.seconds)) || 1;
  const bar = ({ node, rows, seconds }) => {
    const time = element("i");
    time.style.width = `${(100 * seconds) / longest}%`;
    return element("div", {}, element("span", {}, node), time, element("span", {}, `${count(rows)} rows out, ${duration(seconds)}`));
  };
  byId("fragments").replaceChildren(...[...stages].flatMap(([name, parts]) => [element("h2", {}, name), ...parts.map(bar)]));
  byId("fragments").hidden = false;
}

function setRunning(query) {
  running = query;
  byId("run").disabled = Boolean(query);
  byId("cancel").disabled = byId("progress").hidden = !query;
  byId("progress").removeAttribute("value");
}

async function runStatement() {
  const sql = statement();
  if (running || !sql.trim()) return;
  const query = { id: newId(), control: new AbortController() };
  const start = performance.now();
  setRunning(query);
  showError(null);
  byId("fragments").hidden = true;
  byId("status").textContent = "Running";
  followProgress(query);
  let outcome;
  try {
    result = await run(sql, { ...session, query_id: query.id }, query.control.signal);
    const rows = result.isCut ? `Only the first ${count(MAX_ROWS)} rows` : `${count(result.rows.length)} ${result.rows.length === 1 ? "row" : "rows"}`;
    outcome = `${result.names.length ? rows : "Done"} in ${duration((performance.now() - start) / 1000)}`;
  } catch (error) {
    result = NOTHING;
    outcome = query.control.signal.aborted ? "Cancelled" : "Failed";
    if (outcome === "Failed") showError(error);
  }
  setRunning(null);
  showResult();
  byId("status").textContent = outcome;
  if (result.names.length) await showFragments(query.id).catch(showError);
  else if (outcome.startsWith("Done")) await showSchema().catch(showError);
}

async function connect() {
  showError(null);
  try {
    const [{ node, user }] = await ask("SELECT nodeName() AS node, currentUser() AS user");
    byId("server").textContent = `${user} on ${node}`;
    await learnVocabulary();
    await showSchema();
  } catch (error) {
    showError(error);
  }
}

startEditor(runStatement);
for (const name of VIEWS) byId(name).onclick = () => ((view = name), showResult());
byId("run").onclick = runStatement;
byId("cancel").onclick = () => running?.control.abort();
byId("download").onclick = () => downloadCSV(result);
byId("login").onsubmit = (event) => (event.preventDefault(), connect());
new ResizeObserver(() => view !== "table" && showChart(result, view)).observe(byId("chart"));
connect();
