"""clickhouse-connect, over HTTP, alone and under SQLAlchemy."""

import io
import json
import os

import clickhouse_connect
import pyarrow.parquet
import sqlalchemy
from clickhouse_connect.driver.exceptions import ClickHouseError
from clickhouse_connect.driver.external import ExternalData

facts = json.loads(os.environ["FACTS"])

for compression in ("lz4", "zstd", "gzip", False):
    client = clickhouse_connect.get_client(
        host="127.0.0.1", port=facts["HTTP"], username="alice", password="wonderland", compress=compression)
    clickhouse_connect.common.set_setting("dict_parameter_format", "map")
    result = client.query(facts["Select"])
    assert [type.name for type in result.column_types] == [value["Type"] for value in facts["Values"]]
    row = result.first_row
    values = {f"c{i}": value.decode() if isinstance(value, bytes) else value for i, value in enumerate(row)}
    values = {name: value.strftime("%F %T.%f") if getattr(value, "microsecond", 0) else value for name, value in values.items()}
    # The client does not write a NULL in an array as ClickHouse reads it.
    values = {name: str(value).replace("None", "NULL") if value == [1, None] else value for name, value in values.items()}
    placeholders = ", ".join(f"{{c{i}:{value['Type']}}} AS c{i}" for i, value in enumerate(facts["Values"]))
    verdict = client.query(f"{facts['Check']}(SELECT {placeholders})", parameters=values).first_row
    assert verdict == (facts["NothingChanged"],), verdict
    assert len(client.query("SELECT number FROM numbers(500000)").result_rows) == 500000

external = ExternalData(data=b"1,a\n2,b\n", file_name="sent", fmt="CSV", structure="n UInt8, s String")
assert client.query("SELECT sum(n) FROM sent", external_data=external).first_row == (3,)
assert client.query("SELECT event_id FROM events LIMIT 0").column_names == ("event_id",)
client.command("SET max_threads = 3")
assert client.command("SELECT value FROM system.settings WHERE name = 'max_threads'") == 3

arrow = client.query_arrow(facts["Select"])
parquet = pyarrow.parquet.read_table(io.BytesIO(client.raw_query(facts["Select"], fmt="Parquet")))
assert arrow.to_pylist() == parquet.to_pylist()
assert arrow["c14"][0].as_py() == facts["Values"][14]["Text"]
try:
    client.query("SELECT throwIf(number = 5000000) FROM system.numbers")
    raise AssertionError("no error")
except ClickHouseError as error:
    assert "395" in str(error), error

inspector = sqlalchemy.inspect(sqlalchemy.create_engine(f"clickhousedb://alice:wonderland@127.0.0.1:{facts['HTTP']}/default"))
assert "default" in inspector.get_schema_names()
assert inspector.get_table_names("default") == ["events"]
assert inspector.get_columns("events", "default")[2]["name"] == "event_id"
print("passed")
