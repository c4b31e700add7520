"""clickhouse-driver, over the native protocol."""

import json
import os

from clickhouse_driver import Client, errors

facts = json.loads(os.environ["FACTS"])
client = Client("127.0.0.1", port=facts["TCP"], user="alice", password="wonderland")

rows, columns = client.execute(facts["Select"], with_column_types=True)
assert [type for _, type in columns] == [value["Type"] for value in facts["Values"]], columns
verdict = client.execute(facts["Check"] + "sent", external_tables=[{"name": "sent", "structure": columns, "data": rows}])
assert verdict == [(facts["NothingChanged"],)], verdict

assert client.execute("SHOW TABLES") == [("events",)]
assert client.execute("DESCRIBE events")[0][:2] == ("event_date", "Date32")
totals = client.execute("SELECT number % 2 AS k, count() FROM numbers(5) GROUP BY k WITH TOTALS ORDER BY k")
assert totals == [(0, 3), (1, 2), (0, 5)], totals
assert sum(1 for _ in client.execute_iter("SELECT number FROM numbers(100000)")) == 100000
assert client.last_query.progress.rows == 100000
try:
    client.execute("SELECT nothing")
    raise AssertionError("no error")
except errors.ServerException as error:
    assert error.code == errors.ErrorCodes.UNKNOWN_IDENTIFIER
print("passed")
