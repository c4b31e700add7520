"""Changes, compacts and vacuums a Delta table with delta-rs: churn.py ADDRESS. Prints the rows of each version as a line of JSON."""

import json
import os
import random
import sys

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

ADDRESS, GROUPS, ROUNDS = sys.argv[1], 4, 6
rng, reported = random.Random(9), -1


def append(ids):
    rows = pa.table({"id": ids, "team": [i % GROUPS for i in ids], "score": [0] * len(ids)})
    write_deltalake(ADDRESS, rows, mode="append")


def report():
    """A vacuum commits twice, and changes no row."""
    global reported
    table = DeltaTable(ADDRESS)
    rows = table.to_pyarrow_table().sort_by("id").to_pylist()
    for version in range(reported + 1, table.version() + 1):
        print(json.dumps({"version": version, "data": rows}), flush=True)
    reported = table.version()


append(list(range(40)))
report()
for turn in range(1, ROUNDS + 1):
    for step in (
        lambda _: append(list(range(100 * turn, 100 * turn + 8))),
        lambda table: table.update({"score": str(turn)}, predicate=f"id % 3 = {rng.randrange(3)}"),
        lambda table: table.delete(f"id >= {GROUPS} AND id % 7 = {rng.randrange(7)}"),
        lambda _: append([100 * turn + 50]),
        lambda table: table.optimize.compact(),
        lambda table: table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False),
        lambda table: turn % 2 or table.create_checkpoint(),
    ):
        step(DeltaTable(ADDRESS))
        report()
os._exit(0)  # a normal exit of deltalake sometimes aborts
