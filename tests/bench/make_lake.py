"""Writes the `lake` data set, tables of unusual formats and shapes, from the `web` one beside it: make_lake.py DIR."""

import json
import os
import sys
import uuid
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record

from lakewriter import Warehouse

SPARK_TYPES = {"int32": "integer", "int64": "long", "bool": "boolean", "date32[day]": "date", "timestamp[us]": "timestamp_ntz",
               "decimal128(12, 2)": "decimal(12,2)", "large_string": "string"}
FILES, FILES_IN_COMMIT, COMMITS, COLUMNS = 100_000, 1000, 10_000, 1000

root = Path(sys.argv[1]).resolve()
rng = np.random.default_rng(5)
sources = sorted((root.parent / "web/events/data").glob("*/*.parquet"))[:4]
days = [pq.ParquetFile(source).read().combine_chunks() for source in sources]
flat = [day.drop_columns("tags") for day in days]


def folder(name):
    (root / name).mkdir(parents=True, exist_ok=True)
    return root / name


def write_log(name, schema, commits):
    """Each commit is a list of a file's name and its statistics."""
    fields = [{"name": f.name, "type": SPARK_TYPES.get(str(f.type), str(f.type)), "nullable": True, "metadata": {}} for f in schema]
    actions = [
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": ["timestampNtz"], "writerFeatures": ["timestampNtz"]}},
        {"metaData": {"id": str(uuid.uuid4()), "format": {"provider": "parquet", "options": {}}, "partitionColumns": [], "configuration": {},
                      "schemaString": json.dumps({"type": "struct", "fields": fields})}},
    ]
    for version, files in enumerate(commits):
        actions.append({"commitInfo": {"timestamp": version, "operation": "WRITE", "operationParameters": {"mode": "Append"}}})
        actions += [{"add": {"path": file, "partitionValues": {}, "size": (root / name / file).stat().st_size, "modificationTime": version,
                             "dataChange": True, "stats": json.dumps(stats, separators=(",", ":"))}} for file, stats in files]
        (folder(f"{name}/_delta_log") / f"{version:020}.json").write_text("".join(json.dumps(a, separators=(",", ":")) + "\n" for a in actions))
        actions = []


for i, day in enumerate(flat):
    pq.write_table(day, folder("events") / f"{i}.parquet", compression="snappy")
write_log("events", flat[0].schema, [[(f"{i}.parquet", {"numRecords": len(day)})] for i, day in enumerate(flat)])
csv.write_csv(flat[0], root / "events.csv")
with open(root / "events.jsonl", "w") as lines:
    for batch in flat[0].to_batches(10_000):
        lines.writelines(json.dumps(row, default=str, separators=(",", ":")) + "\n" for row in batch.to_pylist())

for i, day in enumerate(days):
    def column(name): return day[name].chunk(0)
    def struct(*names): return pa.StructArray.from_arrays([column(name) for name in names], names)
    offsets = pa.array(np.arange(len(day) + 1) // 4 * 4, pa.int32())
    pq.write_table(pa.table({
        "visit": struct("user_id", "country", "url", "referrer", "bytes", "score"),
        "items": pa.ListArray.from_arrays(offsets, struct("url", "status", "bytes")),
        "labels": pa.MapArray.from_arrays(offsets, column("device"), column("duration_ms")),
        "tags": column("tags"),
    }), folder("nested") / f"{i}.parquet", compression="snappy", row_group_size=250_000)

for i in range(10):
    columns = {f"c{c}": pa.array(rng.integers(0, 10 + c * c, 10_000)) for c in range(COLUMNS)}
    pq.write_table(pa.table(columns), folder("wide") / f"{i}.parquet", compression="snappy", row_group_size=2500)

warehouse = Warehouse(root)
schema = pa.schema([("id", pa.int64()), ("name", pa.string())])
table = warehouse.catalog.create_table("lake.many", schema, location=str(root / "many"))
schema = table.schema().as_arrow()
small = []
for first in range(0, FILES, FILES_IN_COMMIT):
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        for n in range(first, first + FILES_IN_COMMIT):
            name, low, high = f"data/{first}/{n}.parquet", 10 * n, 10 * n + 9
            path = folder(f"many/data/{first}") / f"{n}.parquet"
            pq.write_table(pa.table([np.arange(low, high + 1), [f"n{n}"] * 10], schema=schema), path, store_schema=False)
            small.append((name, {"numRecords": 10, "minValues": {"id": low, "name": f"n{n}"}, "maxValues": {"id": high, "name": f"n{n}"},
                                 "nullCount": {"id": 0, "name": 0}}))
            append.append_data_file(DataFile.from_args(
                content=DataFileContent.DATA, file_path=str(path), file_format=FileFormat.PARQUET, partition=Record(), record_count=10,
                file_size_in_bytes=path.stat().st_size, null_value_counts={1: 0, 2: 0}, value_counts={1: 10, 2: 10},
                lower_bounds={1: low.to_bytes(8, "little"), 2: f"n{n}".encode()}, upper_bounds={1: high.to_bytes(8, "little"), 2: f"n{n}".encode()}))
write_log("many", schema, [small[at:at + FILES_IN_COMMIT] for at in range(0, FILES, FILES_IN_COMMIT)])

for name, _ in small[:COMMITS]:
    os.link(root / "many" / name, folder(f"commits/{Path(name).parent}") / Path(name).name)
write_log("commits", schema, [[file] for file in small[:COMMITS]])
