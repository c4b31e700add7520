import { byId } from "./dom.js";

export const MAX_ROWS = 500_000;
const ESCAPES = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", 0: "\0" };

export const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

async function post(sql, parameters, signal) {
  const login = new TextEncoder().encode(`${byId("user").value || "default"}:${byId("password").value}`);
  const headers = { Authorization: `Basic ${btoa(String.fromCharCode(...login))}` };
  const response = await fetch(`./?${new URLSearchParams(parameters)}`, { method: "POST", body: sql, headers, signal });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** Runs one of the console's own queries, with values for its {name:String} placeholders. */
export async function ask(sql, values = {}) {
  const parameters = Object.entries(values).map(([name, value]) => [`param_${name}`, value.replaceAll("\\", "\\\\")]);
  return (await (await post(sql, [["default_format", "JSON"], ...parameters])).json()).data;
}

function decodeField(field) {
  if (!field.includes("\\")) return field;
  return field === "\\N" ? null : field.replace(/\\(.)/g, (_, letter) => ESCAPES[letter] ?? letter);
}

/** Runs the user's statement. Its values stay text, so that no digit is lost. */
export async function run(sql, parameters, signal) {
  const format = "TabSeparatedWithNamesAndTypes";
  const response = await post(sql, { ...parameters, default_format: format }, signal);
  const isTable = response.headers.get("X-ClickHouse-Format") === format;
  const lines = [];
  let rest = "";
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let part; lines.length <= MAX_ROWS + 2 && !(part = await reader.read()).done; ) {
      const pieces = (rest + part.value).split("\n");
      rest = pieces.pop();
      for (const line of pieces) lines.push(line);
    }
  } catch (error) {
    // A browser may drop the end of a broken transfer, which is where the reason is.
    const logged = "SELECT exception_code, exception FROM system.query_log WHERE query_id = {id:String}";
    const [record] = signal.aborted ? [] : await ask(logged, { id: parameters.query_id });
    throw record?.exception ? new Error(`Code: ${record.exception_code}. ${record.exception}`) : error;
  }
  await reader.cancel();
  if (rest) lines.push(rest);
  const rows = lines.map((line) => (isTable ? line.split("\t").map(decodeField) : [line]));
  const [names, types] = isTable ? rows.splice(0, 2) : lines.length ? [["output"], ["String"]] : [[], []];
  return { names, types, rows: rows.slice(0, MAX_ROWS), isCut: rows.length > MAX_ROWS };
}
