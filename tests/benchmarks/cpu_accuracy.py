#!/usr/bin/env python3
"""Calibrates each real server, then sets predicted CPU time and worst stall beside its own (medians).

The cases use other sizes than calibration does, and keys written by commands, not loaded from a dump.
"""
import statistics
import subprocess
import sys
import tempfile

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


def main():
    parser = real_servers.parser(__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--built-in", action="store_true", help="use the built-in tables instead of calibrating")
    parser.add_argument("--write", action="store_true", help="keep the new tables as the built-in ones")
    options = parser.parse_args()
    rows, worst = [], 0
    for version, binary in real_servers.servers(options).items():
        with tempfile.TemporaryDirectory() as folder:
            table = f"{real_servers.ROOT / 'scenarios' / 'costs' if options.write else folder}/{version}.json"
            flags = [] if options.built_in else ["--costs", table]
            if flags:
                subprocess.run([options.evictsim, "calibrate", "--binary", binary, "-o", table], check=True,
                               stdout=subprocess.DEVNULL)
            for name, scenario in CASES.items():
                results = [real_servers.validate(options, scenario, binary, *flags) for _ in range(options.runs)]
                rows.append([version, name])
                for figure in ("cpu_milliseconds", "worst_stall_ms"):
                    real, predicted = (statistics.median(result[side][figure] for result in results)
                                       for side in ("real", "predicted"))
                    rows[-1] += [f"{real:.1f}", f"{predicted / real - 1:+.0%}"]
                    worst = max(worst, abs(predicted / real - 1))
    print(real_servers.markdown_table(["Version", "Case", "Real CPU, ms", "Error", "Real stall, ms", "Error"], rows))
    print(f"\nThe worst error is {worst:.0%}; the limit is {LIMIT:.0%}.")
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
