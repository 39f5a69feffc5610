#!/usr/bin/env python3
"""Calibrates each real server, then sets predicted CPU time and worst stall beside its own (medians).

The cases use other sizes than calibration does, and keys written by commands, not loaded from a dump.
"""
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import real_servers

LIMIT = 0.25


def case(family, settings=None, events=()):
    keys = {"name": "item", "popularity": "uniform", "rate": 0, "preload": True, "key_size": 24, **family}
    return {"warmup": "9s", "duration": "16s", "interval": "7s", "settings": settings or {}, "families": [keys],
            "events": list(events)}


def eviction_burst(tenacity):
    return case({"keys": 400_000, "value_size": 80},
                {"maxmemory": "1gb", "maxmemory-policy": "allkeys-lru", "maxmemory-eviction-tenacity": tenacity},
                [{"at": "10s", "settings": {"maxmemory": "40mb"}}])


CASES = {
    "Mass expiry": case({"keys": 400_000, "value_size": 80, "expire_at": "10s"}),
    "Eviction burst, tenacity 100": eviction_burst(100),
    "Eviction burst, tenacity 30": eviction_burst(30),
    "Big key's expiry": case({"keys": 1, "type": "hash", "elements": 400_000, "value_size": 30, "expire_at": "10s"},
                             {"lazyfree-lazy-expire": "no"}),
}
FIGURES = ("cpu_milliseconds", "worst_stall_ms")


def calibrated(options, binary, path):
    subprocess.run([options.evictsim, "calibrate", "--binary", binary, "-o", path], check=True, stdout=subprocess.DEVNULL)
    return path


def measured_time(table):
    return sum(each["measured_ns"] for each in json.loads(table.read_text())["residuals"])


def measure(options, version, binary):
    """Each case's results. Calibrations and cases take turns, so that a slow spell of the machine hits both."""
    results = {name: [] for name in CASES}
    with tempfile.TemporaryDirectory() as folder:
        tables = []
        for number in range(options.rounds):
            tables.append(calibrated(options, binary, Path(folder, f"{number}.json")))
            for name in [*CASES, *CASES]:
                results[name].append(real_servers.validate(options, CASES[name], binary, "--costs", tables[-1]))
        if options.write:
            middle = sorted(tables, key=measured_time)[len(tables) // 2]
            shutil.copyfile(middle, real_servers.ROOT / "scenarios" / "costs" / f"{version}.json")
    return results


def main():
    parser = real_servers.parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="calibrations, each followed by two runs of every case")
    parser.add_argument("--write", action="store_true", help="keep the middle calibration as the built-in table")
    options = parser.parse_args()
    rows, worst = [], 0
    for version, binary in real_servers.servers(options).items():
        for name, results in measure(options, version, binary).items():
            rows.append([version, name])
            for figure in FIGURES:
                real, predicted = (statistics.median(result[side][figure] for result in results)
                                   for side in ("real", "predicted"))
                rows[-1] += [f"{real:.1f}", f"{predicted / real - 1:+.0%}"]
                worst = max(worst, abs(predicted / real - 1))
            print(*rows[-1], file=sys.stderr, flush=True)
    print(real_servers.markdown_table(["Version", "Case", "Real CPU, ms", "Error", "Real stall, ms", "Error"], rows))
    print(f"\nThe worst error is {worst:.1%}; the limit is {LIMIT:.0%}.")
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
