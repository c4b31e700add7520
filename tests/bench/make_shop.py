"""Writes the `shop` data set: make_shop.py DIR.

It is unlike `web` on purpose: Snappy, many small files, dense keys, no partitions and little skew.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakewriter import Warehouse, decimals, pick, words

FILES, ORDERS_PER_FILE, LINES_PER_ORDER = 60, 60_000, 4
CUSTOMERS, PRODUCTS = 400_000, 120_000
START = np.datetime64("2021-01-01")
SNAPPY = {"write.parquet.compression-codec": "snappy", "write.parquet.row-group-limit": "100000"}

rng = np.random.default_rng(11)
warehouse = Warehouse(Path(sys.argv[1]))
vocabulary = words(rng, 3000)


def choice(values, count):
    return pick(pa.array(values), rng.integers(0, len(values), count))


def phrases(count, length):
    return pc.binary_join_element_wise(*(pick(vocabulary, rng.integers(0, 3000, count)) for _ in range(length)), " ")


def days(file, count, spread):
    return START + (file * 30 + rng.integers(0, spread, count)).astype("timedelta64[D]")


def orders(file):
    count = ORDERS_PER_FILE
    return pa.table({
        "order_id": np.arange(file * count, (file + 1) * count),
        "customer_id": rng.integers(0, CUSTOMERS, count).astype("int32"),
        "ordered": pa.array(days(file, count, 30)),
        "priority": choice(["urgent", "high", "medium", "low", "none"], count),
        "total": decimals(rng.integers(100, 50_000_000, count), 15, 2),
    })


def lines(file):
    count = ORDERS_PER_FILE * LINES_PER_ORDER
    return pa.table({
        "order_id": np.sort(rng.integers(file * ORDERS_PER_FILE, (file + 1) * ORDERS_PER_FILE, count)),
        "product_id": rng.integers(0, PRODUCTS, count).astype("int32"),
        "quantity": rng.integers(1, 51, count).astype("int32"),
        "price": decimals(rng.integers(100, 10_000_000, count), 15, 2),
        "discount": decimals(rng.integers(0, 11, count), 15, 2),
        "weight": pa.array(rng.gamma(2, 3, count), mask=rng.random(count) < 0.05),
        "shipped": pa.array(days(file, count, 120)),
        "returned": choice(["A", "N", "R"], count),
        "mode": choice(["air", "rail", "ship", "truck", "mail", "courier", "pickup"], count),
        "note": phrases(count, 4),
    })


warehouse.write("orders", map(orders, range(FILES)), required=["order_id"], properties=SNAPPY)
warehouse.write("lines", map(lines, range(FILES)), required=["order_id", "product_id"], properties=SNAPPY)
warehouse.write("customers", [pa.table({
    "customer_id": np.arange(CUSTOMERS, dtype="int32"),
    "email": pc.binary_join_element_wise(phrases(CUSTOMERS, 1), pa.array(np.arange(CUSTOMERS)).cast(pa.string()), "@shop.example", ""),
    "segment": choice(["home", "office", "trade", "school", "public"], CUSTOMERS),
    "region": choice([f"region {i}" for i in range(25)], CUSTOMERS),
})], required=["customer_id"], properties=SNAPPY)
warehouse.write("products", [pa.table({
    "product_id": np.arange(PRODUCTS, dtype="int32"),
    "title": phrases(PRODUCTS, 3),
    "brand": choice([f"brand {i}" for i in range(40)], PRODUCTS),
})], required=["product_id"], properties=SNAPPY)
