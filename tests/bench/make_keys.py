"""Writes the `keys` data set, a Delta table ordered by a string key: make_keys.py DIR."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import WriterProperties, write_deltalake

COMMITS, ROWS_PER_COMMIT = 35, 700_000

rng = np.random.default_rng(9)
for commit in range(COMMITS):
    numbers = np.arange(ROWS_PER_COMMIT) + commit * ROWS_PER_COMMIT
    keys = pc.binary_join_element_wise("user-", pc.utf8_lpad(pa.array(numbers).cast(pa.string()), 9, "0"), "")
    rows = pa.table({
        "id": keys,
        "visits": rng.integers(0, 10**6, len(numbers)),
        "score": rng.random(len(numbers)),
        "segment": pa.array(["free", "trial", "paid"]).take(rng.integers(0, 3, len(numbers))),
    })
    # Row groups of about 1 MB, as delta-fetch recommends.
    write_deltalake(f"{sys.argv[1]}/users", rows, mode="append", writer_properties=WriterProperties(max_row_group_size=35_000, compression="SNAPPY"))
