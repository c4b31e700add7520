"""Changes, compacts and vacuums a Delta table with delta-rs: churn.py ADDRESS. Prints the rows of each version as a line of JSON."""

import json
import os
import random
import sys

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder, write_deltalake

ADDRESS, GROUPS, ROUNDS = sys.argv[1], 4, 4
rng, reported = random.Random(9), -1


def append(target, ids):
    rows = pa.table({"id": ids, "team": [i % GROUPS for i in ids], "score": [0] * len(ids)})
    write_deltalake(target, rows, mode="append")


def report():
    """A vacuum commits twice, and changes no row."""
    global reported
    table.update_incremental()
    rows = pa.table(QueryBuilder().register("t", table).execute("SELECT * FROM t ORDER BY id").read_all()).to_pylist()
    for version in range(reported + 1, table.version() + 1):
        print(json.dumps({"version": version, "data": rows}), flush=True)
    reported = table.version()


append(ADDRESS, list(range(40)))
table = DeltaTable(ADDRESS)
report()
for turn in range(1, ROUNDS + 1):
    for step in (
        lambda: append(table, list(range(100 * turn, 100 * turn + 8))),
        lambda: table.update({"score": str(turn)}, predicate=f"id % 3 = {rng.randrange(3)}"),
        lambda: table.delete(f"id >= {GROUPS} AND id % 7 = {rng.randrange(7)}"),
        lambda: append(table, [100 * turn + 50]),
        lambda: table.optimize.compact(),
        lambda: table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False),
        lambda: turn % 2 or table.create_checkpoint(),
    ):
        step()
        report()
os._exit(0)  # a normal exit of deltalake sometimes aborts
