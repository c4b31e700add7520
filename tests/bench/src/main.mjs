import { parseArgs } from "node:util";
import { lake } from "./lake.mjs";
import { output } from "./output.mjs";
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
    output: { type: "boolean" },
    lake: { type: "boolean" },
    wide: { type: "boolean" },
    duckdb: { type: "boolean" },
    runs: { type: "string", default: "1" },
  },
});
const [, benchmark = race] = Object.entries({ wide, lake, output }).find(([name]) => options[name]) ?? [];
process.exit((await benchmark(positionals, options)) ? 0 : 1);
