import { ask } from "./client.js";
import { byId, element } from "./dom.js";
import { insert, learnNames, quoteName } from "./editor.js";

/** A branch asks for its children when it is opened, since a lake's catalog may be large and slow. */
function branch(label, loadChildren, properties = {}) {
  const summary = element("summary", properties, label);
  const details = element("details", {}, summary);
  details.ontoggle = async () => {
    if (!details.open) return;
    const children = await loadChildren().catch((error) => [element("small", { title: error.message }, "cannot be read")]);
    details.replaceChildren(summary, ...(children.length ? children : [element("small", {}, "empty")]));
  };
  return details;
}

async function named(sql, values) {
  const rows = await ask(sql, values);
  learnNames(rows.map((row) => row.name));
  return rows;
}

function tableBranch(database, table) {
  const sql = "SELECT name, type FROM system.columns WHERE database = {database:String} AND table = {table:String}";
  const column = ({ name, type }) => element("button", { onclick: () => insert(quoteName(name)) }, name, element("small", {}, type));
  return branch(table, async () => (await named(sql, { database, table })).map(column), {
    title: "Double-click to insert the name",
    ondblclick: () => insert(`${quoteName(database)}.${quoteName(table)}`),
  });
}

function databaseBranch({ name: database }) {
  const sql = "SELECT name FROM system.tables WHERE database = {database:String} ORDER BY name";
  const tables = branch(database, async () => (await named(sql, { database })).map(({ name }) => tableBranch(database, name)));
  return Object.assign(tables, { open: database === "default" });
}

export async function showSchema() {
  const databases = await named("SELECT name FROM system.databases WHERE name != 'INFORMATION_SCHEMA' ORDER BY name");
  byId("schema").replaceChildren(...databases.map(databaseBranch));
}

export const learnVocabulary = () => named(`SELECT name FROM system.functions UNION ALL SELECT name FROM system.table_functions
  UNION ALL SELECT name FROM system.formats UNION ALL SELECT name FROM system.settings WHERE description NOT ILIKE '%accepted%'`);
