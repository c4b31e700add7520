import { parseArgs } from "node:util";
import { race } from "./race.mjs";
import { wide } from "./wide.mjs";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    cluster: { type: "boolean" },
    s3: { type: "boolean" },
    data: { type: "string", default: "web" },
    only: { type: "string" },
    need: { type: "string" },
    wide: { type: "boolean" },
    duckdb: { type: "boolean" },
    runs: { type: "string", default: "1" },
  },
});
process.exit((await (options.wide ? wide : race)(positionals, options)) ? 0 : 1);
