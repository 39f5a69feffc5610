#!/usr/bin/env python3
"""Draws small random scenarios, and runs each through validate on one of the real servers in turn.

A draw depends only on the seed, its number and its server. --only N --show prints one, to run by hand.
"""
import json
import random
import sys

import real_servers

POLICIES = ["noeviction", "volatile-ttl"] + [f"{keys}-{ranking}" for keys in ("allkeys", "volatile")
                                             for ranking in ("lru", "lru", "lfu", "random")]
STRING_MIXES = [{"get": 1}, {"get": 1}, {"get": 8, "set": 2}, {"get": 6, "set_nx": 2, "set_xx": 1, "del": 1},
                {"get": 6, "exists": 2, "expire": 1, "persist": 0.2}, {"get": 5, "update": 2, "unlink": 0.5}]
COLLECTION_MIXES = [{"get": 1}, {"get": 5, "update": 2}, {"get": 4, "push": 2, "pop": 2}]


def draw_family(draw, name, seconds):
    keys = draw.choice([30_000, 60_000, 120_000])
    family = {"name": name, "rate": round(draw.uniform(60_000, 120_000) / seconds), "key_size": draw.randint(10, 60),
              "database": draw.choice([0, 0, 0, 1])}
    if draw.random() < 0.2:
        family |= {"popularity": "unique", "mix": {"set": 1}}
    else:
        family |= {"keys": keys, "popularity": draw.choice(["uniform", {"zipf": round(draw.uniform(0.6, 1.1), 2)}]),
                   "mix": draw.choice(STRING_MIXES), "preload": draw.random() < 0.25}
        if draw.random() < 0.2:
            family["drift"] = round(keys / seconds / 4)
        if draw.random() < 0.2:
            family["fill_delay"] = draw.choice(["5ms", "200ms"])
    kind = draw.choice(["string"] * 6 + ["integer", "hash", "list", "set", "sorted_set"])
    family["type"] = kind
    if kind == "string":
        family["value_size"] = draw.choice([draw.randint(10, 600), {"uniform": [20, 800]},
                                            {"lognormal": {"median": 150, "sigma": 1}}])
    elif kind == "integer":
        family["value_size"] = 8
    else:
        family |= {"value_size": draw.randint(6, 40), "elements": draw.choice([4, 12, {"uniform": [1, 20]}])}
        if "keys" in family:
            family["mix"] = draw.choice(COLLECTION_MIXES)
    if draw.random() < 0.7 or "expire" in family["mix"]:
        family |= {"ttl": f"{round(seconds * draw.choice([0.1, 0.3, 2]))}s", "ttl_jitter": draw.choice([0, 0.2]),
                   "no_ttl_share": 0 if "expire" in family["mix"] else draw.choice([0, 0, 0.3])}
    return family


def draw_scenario(draw, version):
    seconds = draw.choice([60, 200, 600])
    megabytes = draw.choice([8, 12, 16, 24])
    policies = POLICIES + ["allkeys-lrm", "volatile-lrm"] * (version == "redis-8.8")
    settings = {"maxmemory": f"{megabytes}mb", "maxmemory-policy": draw.choice(policies)}
    for name, values in {"maxmemory-samples": [1, 3, 10], "hz": [2, 50], "active-expire-effort": [4, 10],
                         "lfu-log-factor": [1, 100], "lfu-decay-time": [0, 2]}.items():
        if draw.random() < 0.25 and (version, name) != ("redis-5.0", "active-expire-effort"):
            settings[name] = draw.choice(values)
    actions = [{"settings": {"maxmemory": f"{megabytes * 3 // 4}mb"}},
               {"settings": {"maxmemory-policy": draw.choice(policies)}}, {"flush": {}},
               {"scan": {"count": 500, "pause": "50ms"}}, {"client_buffers": "2mb"},
               {"fork": {"lasts": f"{seconds // 6}s"}},
               {"restart": {"from": draw.choice(["rdb", "aof", "none"]), "downtime": "1s"}}]
    events = [{"at": f"{seconds * draw.uniform(0.3, 0.7):.2f}s", **draw.choice(actions)}] * (draw.random() < 0.5)
    return {"duration": f"{seconds}s", "seed": draw.randrange(1000), "settings": settings, "events": events,
            "families": [draw_family(draw, name, seconds) for name in "abc"[:draw.randint(2, 3)]]}


def main():
    parser = real_servers.parser(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--only", type=int, nargs="+", help="just these draws")
    parser.add_argument("--show", action="store_true", help="print the scenarios instead of running them")
    options = parser.parse_args()
    servers = list(real_servers.servers(options).items())
    numbers = options.only or range(options.count)
    agreed = 0
    for number in numbers:
        version, binary = servers[number % len(servers)]
        scenario = draw_scenario(random.Random(f"{options.seed}/{number}"), version)
        if options.show:
            print(json.dumps({"format": 1, "server": version, **scenario}))
            continue
        result = real_servers.validate(options, scenario, binary)
        agreed += result["passes"]
        happenings = [name for event in scenario["events"] for name in event if name != "at"]
        print(f"{number:3} {version:11} {scenario['settings']['maxmemory-policy']:16} {' '.join(happenings):15}",
              real_servers.failures(result) or "agrees", flush=True)
    if not options.show:
        print(f"{agreed} of {len(numbers)} agree")
    return 0


if __name__ == "__main__":
    sys.exit(main())
