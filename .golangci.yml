version: "2"

run:
  build-tags: [services]

linters:
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    # The import rule: a query goes protocol -> server -> planner -> exec <-> tablefuncs, and imports never go back.
    depguard:
      rules:
        exec:
          list-mode: lax
          files: ["**/exec/**", "!$test"]
          allow: [floegate/exec]
          deny: [{ pkg: floegate, desc: exec imports no other folder }]
        planner:
          list-mode: lax
          files: ["**/planner/**", "!$test"]
          allow: [floegate/exec, floegate/planner]
          deny: [{ pkg: floegate, desc: planner imports only exec }]
        protocol:
          list-mode: lax
          files: ["**/protocol/**", "!$test"]
          allow: [floegate/exec, floegate/protocol]
          deny: [{ pkg: floegate, desc: protocol imports only exec }]
        tablefuncs:
          list-mode: lax
          files: ["**/tablefuncs/**", "!$test"]
          allow: [floegate/exec, floegate/protocol/formats, floegate/tablefuncs]
          deny: [{ pkg: floegate, desc: tablefuncs imports only exec and protocol/formats }]
        cmd:
          list-mode: lax
          files: ["**/cmd/**", "!$test"]
          allow: [floegate/server]
          deny: [{ pkg: floegate, desc: cmd imports only server }]
        vitess:
          files: ["$all", "!**/planner/dialect/**"]
          deny: [{ pkg: vitess.io, desc: only planner/dialect sees MySQL's grammar }]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
