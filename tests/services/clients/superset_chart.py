"""A real Superset, driven through the API that its pages use: connect, browse, make a data set, and get a chart's series."""

import json
import os
import pathlib
import subprocess
import sys

facts = json.loads(os.environ["FACTS"])
home = pathlib.Path.cwd()
(home / "settings.py").write_text("SECRET_KEY = 'only for this test, and long enough'\nWTF_CSRF_ENABLED = False\nTALISMAN_ENABLED = False\n")
os.environ.update(SUPERSET_HOME=str(home), SUPERSET_CONFIG_PATH=str(home / "settings.py"), FLASK_APP="superset")
for command in ("db upgrade", "fab create-admin --username a --firstname a --lastname a --email a@example.com --password a", "init"):
    subprocess.run([pathlib.Path(sys.executable).with_name("superset"), *command.split()], check=True, capture_output=True)

from superset.app import create_app  # noqa: E402 (it reads the environment)

browser = create_app().test_client()
token = browser.post("/api/v1/security/login", json={"username": "a", "password": "a", "provider": "db"}).json["access_token"]


def api(path, body=None):
    response = browser.open(f"/api/v1/{path}", method="POST" if body else "GET", json=body, headers={"Authorization": f"Bearer {token}"})
    assert response.status_code < 300, (path, response.text)
    return response.json


connection = {"database_name": "floegate", "sqlalchemy_uri": f"clickhousedb://alice:wonderland@127.0.0.1:{facts['HTTP']}/default"}
api("database/test_connection/", connection)
database = api("database/", connection)["id"]
assert "default" in api(f"database/{database}/schemas/")["result"]
assert [table["value"] for table in api(f"database/{database}/tables/?q=(schema_name:default)")["result"]] == ["events"]
dataset = api("dataset/", {"database": database, "schema": "default", "table_name": "events"})["id"]
assert any(column["column_name"] == "ts" and column["is_dttm"] for column in api(f"dataset/{dataset}")["result"]["columns"])

axis = {"timeGrain": "P1D", "columnType": "BASE_AXIS", "sqlExpression": "ts", "label": "ts", "expressionType": "SQL"}
query = {"columns": [axis], "metrics": ["count"], "filters": [{"col": "ts", "op": "TEMPORAL_RANGE", "val": "2026-03-02 : 2026-03-05"}]}
context = {"datasource": {"id": dataset, "type": "table"}, "queries": [query], "result_format": "json", "result_type": "full"}
chart = api("chart/", {
    "slice_name": "Events a day", "viz_type": "echarts_timeseries_line", "datasource_id": dataset, "datasource_type": "table",
    "query_context": json.dumps(context)})["id"]
series = api(f"chart/{chart}/data/")["result"][0]["data"]
assert sorted((point["ts"], point["count"]) for point in series) == [(1772409600000 + day * 86400000, 500) for day in range(3)], series
print("passed")
