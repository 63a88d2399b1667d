"""Writes small synthetic Parquet files into a folder, as pandas and pyarrow do."""

import datetime
import decimal
import os
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

os.chdir(sys.argv[1])

frame = pd.DataFrame(
    {
        "sample": ["a", "Zoë", "c"],
        "f64": [0.1, None, 1.2345678912345e-20],
        "f32": np.array([0.1, -2.5e-7, np.nan], np.float32),
        "count": pd.array([1, None, 123456789012], "Int64"),
        "group": pd.Categorical(["x", None, "x"]),
    }
)
for codec in ["snappy", "gzip", "zstd", "brotli", "lz4", "none"]:
    frame.to_parquet(f"{codec}.parquet", compression=codec)
frame.to_parquet("v2.parquet", data_page_version="2.0", use_dictionary=False)
frame.set_index("sample").to_parquet("index.parquet")
frame.set_index("sample").rename_axis(None).to_parquet("unnamed.parquet")

many = pd.DataFrame({"sample": [f"s{i}" for i in range(1000)], "x": np.arange(1000) % 7})
many.to_parquet("groups.parquet", row_group_size=300, data_page_size=64, write_batch_size=50)
pd.DataFrame([[1.5, 2], [3.5, 4]], pd.RangeIndex(5, 9, 2, name="id")).to_parquet("range.parquet")
timed = pd.DataFrame({"file": ["a.wav"], "end": pd.to_timedelta([1.5], "s"), "x": [1]})
timed.set_index(["file", "end"]).to_parquet("seconds.parquet")

lists = {"id": ["a", "b", "c"], "v": [[0.5, 1.0], None, [2.0]], "words": [["x"], None, ["y"]]}
pq.write_table(pa.table(lists), "lists.parquet")
types = {
    "half": np.array([-1.5], np.float16),
    "decimal": [decimal.Decimal("-12.34")],
    "u32": pa.array([4_000_000_000], pa.uint32()),
    "u64": pa.array([2**64 - 1], pa.uint64()),
    "i8": pa.array([-3], pa.int8()),
    "yes": [True],
    "day": [datetime.date(2020, 1, 2)],
    "at": [datetime.datetime(2020, 1, 2, 3, 4, 5)],
    "nothing": [None],
}
pq.write_table(pa.table(types), "types.parquet")

pq.write_table(pa.table({"x": pa.nulls(10_000_001, pa.int8())}), "tall.parquet")
pq.write_table(pa.table({"x": [np.zeros(100_001, np.int8)]}), "long_list.parquet")
pq.write_table(pa.table([pa.array([1])] * 20_001, [f"x{i}" for i in range(20_001)]), "wide.parquet")
