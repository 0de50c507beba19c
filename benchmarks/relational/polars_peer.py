"""Serves the requests of peer.go with Polars."""

import json
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

import polars as pl

TYPES = {"string": pl.String, "int": pl.Int32, "double": pl.Float64}
tables = {}


def load(table):
    casts = [pl.col(name).cast(pl.Categorical) for name in table["Categories"] or []]
    tables[table["Name"]] = pl.read_parquet(table["Path"]).with_columns(casts).rechunk().lazy()


def run(workload, output):
    if workload["Schema"]:
        return pl.read_csv(workload["Read"], schema={name: TYPES[t] for name, t in workload["Schema"]})
    if workload["Read"]:
        return (pl.read_csv if workload["Read"].endswith(".csv") else pl.read_parquet)(workload["Read"])
    query = eval(workload["Polars"], {"pl": pl, **tables})
    if workload["Write"] == ".csv":
        return query.collect().write_csv(output)
    if workload["Write"]:
        return query.collect().write_parquet(output, compression="snappy")
    return query.collect()


def peak():
    with suppress(OSError):
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
    return 0


def handle(request):
    if request["Load"]:
        load(request["Load"])
        return {}
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    clock = time.process_time if request["CPU"] else time.perf_counter
    start = clock()
    result = run(request["Run"], request["Output"])
    reply = {"Seconds": clock() - start, "PeakBytes": peak()}
    if request["Save"] and result is not None:
        result.write_parquet(request["Output"], compression="snappy")
    return reply


for line in sys.stdin:
    print(json.dumps(handle(json.loads(line))), flush=True)
