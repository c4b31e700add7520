import { parseArgs } from "node:util";
import { lake } from "./lake.mjs";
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
    lake: { type: "boolean" },
    wide: { type: "boolean" },
    duckdb: { type: "boolean" },
    runs: { type: "string", default: "1" },
  },
});
process.exit((await (options.wide ? wide : options.lake ? lake : race)(positionals, options)) ? 0 : 1);
