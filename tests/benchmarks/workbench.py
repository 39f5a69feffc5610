"""Inputs and timing for the speed benchmark. Inputs are made once, by evictsim itself, and kept in a folder."""
import json
import os
import statistics
import struct
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Timing:
    seconds: float
    peak_bytes: int
    output: bytes

    @property
    def totals(self):
        return json.loads(self.output)["totals"]


@dataclass
class Job:
    words: list
    cores: int = 1

    def run(self, folder):
        """Times the whole process. GNU time forks it, so that its peak memory does not start from this script's."""
        cores = sorted(os.sched_getaffinity(0))[-self.cores:]
        usage = folder / "usage"
        start = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-f", "%M", "-o", usage, *map(str, self.words)], cwd=folder, check=False,
                              capture_output=True, preexec_fn=lambda: os.sched_setaffinity(0, cores))
        seconds = time.perf_counter() - start
        if done.returncode > 1:
            sys.exit(f"{' '.join(map(str, self.words))} failed:\n{done.stderr.decode()}")
        return Timing(seconds, int(usage.read_text().split()[-1]) * 1024, done.stdout)


class Workbench:
    def __init__(self, evictsim, folder, runs):
        self.evictsim = Path(evictsim).resolve()
        self.folder = Path(folder).resolve()
        self.runs = runs
        self.folder.mkdir(parents=True, exist_ok=True)

    def time(self, *jobs, runs=None):
        """The median run of each job. The jobs take turns, so that a slow spell of the machine hits them all."""
        rounds = [[job.run(self.folder) for job in jobs] for _ in range(runs or self.runs)]
        medians = [statistics.median_low(timing.seconds for timing in timings) for timings in zip(*rounds)]
        return [next(t for t in timings if t.seconds == median) for timings, median in zip(zip(*rounds), medians)]

    def job(self, command, *words, cores=1):
        return Job([self.evictsim, command, *words, "--format", "json"], cores)

    def made(self, name, make):
        path = self.folder / name
        if not path.exists():
            print(f"making {name}", file=sys.stderr)
            partial = path.with_name(f"partial-{name}")
            make(partial)
            partial.rename(path)
        return path

    def scenario(self, name, **fields):
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps({"format": 1, **fields}))
        return path

    def converted(self, source, name):
        return self.made(name, lambda path: subprocess.run([self.evictsim, "convert", source, "-o", path], check=True,
                                                           capture_output=True))

    def oracle_general(self, scenario):
        def write(path):
            record = struct.Struct("<IQIq")
            with path.open("wb") as out:
                out.writelines(record.pack(int(float(at)), number, size, -1) for at, number, size in self.reads(scenario))

        return self.made(f"{scenario.stem}.oracleGeneral", write)

    def csv(self, scenario):
        def write(path):
            with path.open("w") as out:
                out.write("time,op,key,size,ttl\n")
                out.writelines(f"{at},get,k:{number:010},{size},\n" for at, number, size in self.reads(scenario))

        return self.made(f"{scenario.stem}.csv", write)

    def monitor(self, scenario):
        """A cache-aside client's capture: a key's first read is followed by its write."""
        def write(path):
            seen = 0
            with path.open("w") as out:
                for at, number, size in self.reads(scenario):
                    start = f"{1_700_000_000 + float(at):.6f} [0 10.0.0.{number % 8}:50312]"
                    out.write(f'{start} "GET" "item:{number}"\n')
                    if number > seen:
                        seen = number
                        out.write(f'{start} "SET" "item:{number}" "{"x" * size}" "EX" "600"\n')

        return self.made(f"{scenario.stem}.monitor", write)

    def reads(self, scenario):
        """The scenario's requests as (time, key number, size), with keys numbered from 1 as they appear."""
        numbers = {}
        with subprocess.Popen([self.evictsim, "convert", scenario, "-o", "-", "--format", "csv"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as export:
            header = next(export.stdout).strip().split(",")
            at, key, size = (header.index(name) for name in ("time", "key", "size"))
            for line in export.stdout:
                cells = line.split(",")
                yield cells[at], numbers.setdefault(cells[key], len(numbers) + 1), int(cells[size])

    def dump(self, keys):
        """An RDB of short strings, a third of them with a TTL, and no checksum."""
        def write(path):
            def text(value):
                return bytes([len(value)]) + value

            with path.open("wb") as out:
                out.write(b"REDIS0009\xfa" + text(b"ctime") + text(b"1700000000") + b"\xfe\x00")
                for number in range(keys):
                    deadline = b"" if number % 3 else b"\xfc" + struct.pack("<q", 1_700_000_000_000 + number)
                    out.write(deadline + b"\x00" + text(b"user:%d" % number) + text(b"x" * (10 + number % 50)))
                out.write(b"\xff" + bytes(8))

        return self.made(f"{keys}.rdb", write)
