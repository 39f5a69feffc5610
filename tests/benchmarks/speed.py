#!/usr/bin/env python3
"""Times whole evictsim processes beside libCacheSim's cachesim, and beside each other, and prints Markdown tables.

It needs two idle cores, GNU time, and 3 GB in the work folder. A row that misses its target is marked.
"""
import json
import re
import tempfile
from pathlib import Path

from real_servers import markdown_table, parser, servers
from workbench import Job, Workbench

MB = 1 << 20
POLICIES = ["allkeys-lru", "allkeys-lfu", "allkeys-random", "volatile-lru", "volatile-lfu", "volatile-random",
            "volatile-ttl", "noeviction"]
VERSIONS = ["redis-5.0", "redis-6.2", "redis-7.0", "redis-7.4", "redis-8.8", "valkey-8.0", "valkey-9.1"]
HEAVY_EXPIRY = ["--maxmemory", "0", "--set", "item.ttl=5s"]
CSV_COLUMNS = "time-col=1, obj-id-col=3, obj-size-col=4, delimiter=,, has-header=true"


def family(name="item", keys=1_000_000, rate=50_000, **fields):
    return {"name": name, "keys": keys, "popularity": {"zipf": 0.9}, "rate": rate, "key_size": 12, "value_size": 200,
            **fields}


def lru(maxmemory):
    return {"maxmemory": maxmemory, "maxmemory-policy": "allkeys-lru"}


def flags(settings):
    return [word for name, value in settings.items() for word in (f"--{name}", value)]


def small(bench, name="small", **fields):
    """10M requests, with 110,000 keys resident."""
    return bench.scenario(name, **{"settings": lru("32mb"), "duration": "200s", "families": [family()], **fields})


def large(bench):
    """20M requests, with 1.9 million keys resident."""
    return bench.scenario("large", settings=lru("512mb"), duration="400s", families=[family(keys=20_000_000)])


def at_least(value, target, unit="x"):
    return [f"{value:.1f}{unit}", f"at least {target}{unit}" + ("" if value >= target else ": **missed**")]


def at_most(value, target, unit="x"):
    return [f"{value:.2f}{unit}", f"at most {target}{unit}" + ("" if value <= target else ": **missed**")]


def peer(bench, options):
    """Speed, as a multiple of libCacheSim's LRU on the same requests"""
    yield ["Input", "Resident keys", "Cores", "libCacheSim", "evictsim", "Ratio", "Target"]
    for scenario, ours, theirs in ((small(bench), "32mb", "21mb"), (large(bench), "512mb", "350mb")):
        oracle, csv = bench.oracle_general(scenario), bench.csv(scenario)
        binary = bench.converted(oracle, f"{scenario.stem}-oracle.evt")
        rivals = {oracle: ["oracleGeneral", "lru", theirs], csv: ["csv", "lru", theirs, "-t", CSV_COLUMNS]}
        for name, trace, rival, cores, target in (
                ("oracleGeneral", oracle, oracle, 1, 4), ("binary trace", binary, oracle, 1, 4),
                ("oracleGeneral", oracle, oracle, 2, 5), ("binary trace", binary, oracle, 2, 5), ("CSV", csv, csv, 2, 10)):
            other, own = bench.time(Job([options.peer, rival, *rivals[rival]], cores),
                                    bench.job("run", "--trace", trace, *flags(lru(ours)), cores=cores))
            yield [name, f"{own.totals['keys']:,}", cores, f"{other.seconds:.2f} s", f"{own.seconds:.2f} s",
                   *at_least(other.seconds / own.seconds, target)]


def workloads(bench, _):
    """Time on one core, as a multiple of the LRU case's"""
    yield ["Case", "Ratio", "Target"]
    scenario = small(bench)
    trace = ["--trace", bench.converted(scenario, "small.evt"), *flags(lru("32mb"))]
    rare_ttls = small(bench, "rare-ttls", families=[family(keys=100_000, rate=45_000, preload=True),
                                                    family("mortal", rate=5000, ttl="1h")])
    mortal = bench.converted(small(bench, "mortal", families=[family(ttl="1h")]), "mortal.evt")
    expiring = [scenario, *HEAVY_EXPIRY]
    shapes = {"drifting keys": {"drift": 1000}, "uniform reads, nine in ten of which miss": {"popularity": "uniform"},
              "mixed sizes": {"value_size": {"lognormal": {"median": 150, "sigma": 0.8}}},
              "reads, writes and deletions": {"mix": {"get": 0.8, "set": 0.15, "del": 0.05}},
              "jittered TTLs": {"ttl": "30s", "ttl_jitter": 0.3}, "delayed fills": {"fill_delay": "5ms"}}
    cases = [("generated, not read", [scenario], 1.3),
             *((f"generated, with {name}", [small(bench, f"shape-{number}", families=[family(**fields)])], 2)
               for number, (name, fields) in enumerate(shapes.items())),
             *((f"{policy}, every key with a TTL", ["--trace", mortal, "--maxmemory", "32mb", "--maxmemory-policy", policy], 2)
               for policy in [*POLICIES, "exact-lru", "belady"]),
             ("volatile-lru, 1% of keys with a TTL", [rare_ttls, "--maxmemory", "28700kb", "--maxmemory-policy", "volatile-lru"], 2),
             ("heavy expiry", expiring, 2),
             *((f"heavy expiry on {version}", [*expiring, "--server", version], 2) for version in VERSIONS[:2])]
    for name, words, target in cases:
        base, case = bench.time(bench.job("run", *trace), bench.job("run", *words))
        yield [name, *at_most(case.seconds / base.seconds, target)]


def versions(bench, _):
    """Time on one core, as a multiple of Redis 7.2's on the same workload"""
    yield ["Version", "The LRU case", "Target", "Heavy expiry", "Target"]
    scenario = small(bench)
    cases = (["--trace", bench.converted(scenario, "small.evt"), *flags(lru("32mb"))], [scenario, *HEAVY_EXPIRY])
    timings = [bench.time(*(bench.job("run", *words, "--server", version) for version in ["redis-7.2", *VERSIONS]))
               for words in cases]
    for place, version in enumerate(VERSIONS, 1):
        yield [version, *(cell for times in timings for cell in at_most(times[place].seconds / times[0].seconds, 1.5))]


def awkward(bench, _):
    """Awkward runs on one core"""
    yield ["Case", "Seconds", "Time per request, over the LRU case's", "Peak MB", "Allowed MB"]
    everything = family(keys=50_000_000, preload=True, ttl="1d")
    cases = {
        "the LRU case": {},
        "1.9 million keys, all with a TTL": {"settings": lru("580mb"), "duration": "400s",
                                             "families": [family(keys=20_000_000, ttl="1h")]},
        "50 million resident keys": {"settings": {}, "families": [everything]},
        "a thousand families": {"families": [family(f"f{n}", 1000, 50) for n in range(1000)]},
        "16 databases": {"families": [family(f"db{n}", 62_500, 3125, database=n) for n in range(16)]},
        "a 64-node cluster": {"primaries": 64, "settings": lru("1500kb")},
        "a replica": {"replication": {"replicas": 1}},
        "keys of 1,000 bytes": {"settings": lru("140mb"), "families": [family(key_size=1000)]},
        "hashes": {"families": [family(type="hash", elements=10, value_size=10)]},
        "a week, mostly idle": {"duration": "7d", "families": [
            family(rate=0.1, ttl="1d", bursts=[{"lasts": "10m", "every": "1d", "factor": 24_000}])]},
        "200,000 rows": {"interval": "1ms"},
        "a table left sparse": {"families": [family(keys=2_000_000, rate=0, preload=True, expire_at="1s"),
                                             family("rest", 20_000, ttl="1m")], "settings": {}},
        "stuck at OOM": {"settings": {"maxmemory": "32mb"}},
    }
    plain = bench.job("run", small(bench))

    def reads(timing):
        return timing.totals["keyspace_hits"] + timing.totals["keyspace_misses"]

    for number, (name, fields) in enumerate(cases.items()):
        base, timing = bench.time(plain, bench.job("run", small(bench, f"awkward-{number}", **fields)),
                                  runs=1 if "50" in name else None)
        preloaded = sum(each["keys"] for each in fields.get("families", []) if each.get("preload"))
        ratio = timing.seconds / (reads(timing) + preloaded) / (base.seconds / reads(base))
        allowed = 64 * MB + 64 * max(preloaded, *(row["keys"] for row in json.loads(timing.output)["series"]))
        yield [name, f"{timing.seconds:.2f}", f"{ratio:.1f}x", timing.peak_bytes // MB,
               f"{allowed // MB}" + ("" if timing.peak_bytes <= allowed else ": **missed**")]


def scale(bench, _):
    """Start-up, growth and readers"""
    yield ["Case", "Measured", "Target"]
    usage, tiny = bench.time(Job([bench.evictsim, "--help"]), bench.job("run", "zipf"), runs=9)
    yield ["`--help`", *at_most(usage.seconds * 1000, 20, " ms")]
    yield ["`run zipf`", *at_most(tiny.seconds, 0.3, " s")]
    once, tenfold = bench.time(bench.job("run", small(bench)), bench.job("run", small(bench), "--duration", "2000s"))
    yield ["Ten times the requests: time", *at_most(tenfold.seconds / once.seconds, 12)]
    yield ["Ten times the requests: memory", *at_most(tenfold.peak_bytes / once.peak_bytes, 1.1)]

    capture = bench.monitor(small(bench, "capture", duration="60s"))
    with capture.open("rb") as lines:
        count = sum(1 for _ in lines)
    [replay] = bench.time(bench.job("run", "--trace", capture, *flags(lru("32mb")), cores=2))
    yield ["MONITOR lines a second, two cores", *at_least(count / replay.seconds / 1e6, 3, "M")]
    dump = bench.dump(5_000_000)
    checker, whole, tenth = bench.time(Job(["redis-check-rdb", dump]), bench.job("inspect", dump),
                                       bench.job("inspect", bench.dump(500_000)))
    yield ["`inspect` of a dump, over `redis-check-rdb`'s speed", *at_least(checker.seconds / whole.seconds, 2)]
    yield ["Its memory for ten times the keys", *at_most(whole.peak_bytes / tenth.peak_bytes, 1.2)]


def studies(bench, options):
    """Studies"""
    yield ["Case", "Measured", "Target"]
    scenario = small(bench)
    one, two = bench.time(*(bench.job("compare", scenario, "--sample", "1", cores=cores) for cores in (1, 2)))
    yield ["`compare` on two cores, over its speed on one", *at_least(one.seconds / two.seconds, 1.8)]

    csv = bench.csv(scenario)
    sizes = range(1, 11)
    other, own = bench.time(
        Job([options.peer, csv, "csv", "lru,lfu,random", ",".join(f"{5 * n}mb" for n in sizes), "-t", CSV_COLUMNS,
             "--num-thread", 2], cores=2),
        bench.job("compare", "--trace", csv, "--sample", "1", "--vary", "maxmemory-policy=" + ",".join(POLICIES),
                  "--vary", "maxmemory=" + ",".join(f"{8 * n}mb" for n in sizes), cores=2), runs=1)
    yield ["Eight policies at ten sizes on a CSV, over libCacheSim's time for three", *at_most(own.seconds / other.seconds, 1)]

    cache = family(keys=20_000_000)
    locks = {"name": "lock", "popularity": "unique", "mix": {"set": 1}, "rate": 200, "ttl": "30s", "protect": True}
    sessions = {"name": "session", "keys": 50_000, "popularity": "uniform", "rate": 10_000}
    queues = {"name": "queue", "keys": 5, "popularity": "uniform", "rate": 0.5, "protect": True}
    board = {"name": "board", "keys": 1, "type": "hash", "elements": 200_000, "value_size": 50, "rate": 5}

    def cost_of_size(name, words, requirement):
        search = bench.job("size", *words, "--require", requirement, cores=2)
        answer = json.loads(bench.time(search, runs=1)[0].output)["maxmemory"]
        sized, single = bench.time(search, bench.job("run", *words, "--maxmemory", answer, cores=2))
        return [f"`size` for {name}, over the time of one run at its answer", *at_most(sized.seconds / single.seconds, 5)]

    yield cost_of_size("a hit rate on a trace", ["--trace", bench.oracle_general(scenario), "--maxmemory-policy", "allkeys-lru"],
                       "hit_rate>=0.67")
    few = family(keys=200, value_size="100kb")
    log = {"name": "log", "keys": 1, "type": "list", "mix": {"push": 1}, "rate": 200}
    burst = bench.scenario("burst", duration="400s", families=[{**few, "bursts": [{"at": "200s", "lasts": "1s", "factor": 4}]}])
    yield cost_of_size("a brief peak on a trace of 200 keys",
                       ["--trace", bench.converted(burst, "burst.evt"), "--maxmemory-policy", "allkeys-lru"],
                       "peak_misses_per_s<=40000")
    for name, families, policy, requirement in (
            ("a hit rate", [cache], "allkeys-lru", "hit_rate>=0.65"),
            ("peak misses", [cache], "allkeys-lru", "peak_misses_per_s<=20000"),
            ("protected locks", [cache, locks], "allkeys-lru", "hit_rate>=0.3"),
            ("five protected keys", [cache, queues], "allkeys-lru", "hit_rate>=0.3"),
            ("a hit rate on 20,000 keys", [family(keys=20_000)], "allkeys-lru", "hit_rate>=0.8"),
            ("a hit rate on 200 keys", [few], "allkeys-lru", "hit_rate>=0.8"),
            ("200 keys and a growing queue", [few, log], "allkeys-lru", "hit_rate>=0.8"),
            ("hardly a miss on 200 keys", [few], "allkeys-lru", "mean_misses_per_s<=3"),
            ("the head of a long tail", [{**few, "keys": 3000, "popularity": {"zipf": 2}}], "allkeys-lru", "hit_rate>=0.98"),
            ("a hit rate beside a huge key", [family(), board], "allkeys-lru", "hit_rate>=0.8"),
            ("no lost session", [cache, sessions], "allkeys-lru", "session.evicted_keys=0"),
            ("no refused write", [cache, family("page", rate=5000, ttl="1h")], "volatile-lru", "rejected_writes=0")):
        asked = bench.scenario("sized", settings={"maxmemory-policy": policy}, duration="400s", families=families)
        yield cost_of_size(name, [asked], requirement)

    day = bench.scenario("day", settings=lru("12gb"), duration="1d", families=[family(keys=100_000_000, rate=100_000, ttl="6h")])
    [sampled] = bench.time(bench.job("run", day, "--sample", "0.001", cores=2), runs=1)
    yield ["A day of 100 million keys at 100,000 requests a second, sampled", *at_most(sampled.seconds, 30, " s")]
    yield ["Its memory", *at_most(sampled.peak_bytes / MB, 1024, " MB")]

    short = small(bench, "short", duration="40s")
    real, model = bench.time(bench.job("validate", short, "--binary", servers(options)["redis-7.0"], cores=2),
                             bench.job("run", short, cores=2), runs=1)
    yield ["`run`, over the speed of a replay on Redis 7.0 that skips idle time", f"{real.seconds / model.seconds:.0f}x", ""]


def main():
    tables = {table.__name__: table for table in (peer, workloads, versions, awkward, scale, studies)}
    arguments = parser(__doc__)
    arguments.add_argument("--peer", type=lambda path: Path(path).resolve(), required=True, help="libCacheSim's cachesim")
    arguments.add_argument("--work", default=Path(tempfile.gettempdir(), "evictsim-benchmark"), help="keeps the inputs")
    arguments.add_argument("--runs", type=int, default=5, help="of each command; the median counts")
    arguments.add_argument("--table", action="append", choices=tables, help="only this one; may be repeated")
    options = arguments.parse_args()
    bench = Workbench(options.evictsim, options.work, options.runs)
    print(re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1])
    for name in options.table or tables:
        headings, *rows = tables[name](bench, options)
        print(f"\n### {tables[name].__doc__}\n\n{markdown_table(headings, rows)}", flush=True)


if __name__ == "__main__":
    main()
