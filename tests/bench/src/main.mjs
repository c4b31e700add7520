import { parseArgs } from "node:util";
import { race } from "./race.mjs";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    cluster: { type: "boolean" },
    s3: { type: "boolean" },
    data: { type: "string", default: "web" },
    only: { type: "string" },
    need: { type: "string" },
  },
});
process.exit((await race(positionals, options)) ? 0 : 1);
