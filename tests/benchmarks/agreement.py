#!/usr/bin/env python3
"""Validates the built-in scenarios on every real server at hand, and prints the table of agreement.

With --write, the table replaces the one in docs/validation.md.
"""
import os
import re
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor

import real_servers

PAGE = real_servers.ROOT / "docs" / "validation.md"
SCENARIOS = real_servers.ROOT / "scenarios" / "library"


def summary(version, results):
    def worst(*names):
        return max(100 * abs(result["checks"][name]["error"]) for result in results for name in names)

    hit_rate_errors = [100 * abs(result["checks"]["hit_rate"]["error"]) for result in results
                       if result["real"]["hit_rate"] is not None] or [0]
    return [version, f"{results[0]['release']}, {results[0]['allocator']}",
            f"{sum(result['passes'] for result in results)} of {len(results)}",
            f"{statistics.mean(hit_rate_errors):.2f}", f"{max(hit_rate_errors):.2f}",
            *(f"{worst(name):.1f}%" for name in ("evicted_keys", "expired_keys", "keys_curve", "memory_curve"))]


def main():
    parser = real_servers.parser(__doc__)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("scenarios", nargs="*", default=sorted(path.stem for path in SCENARIOS.glob("*.json")))
    options = parser.parse_args()
    rows, failed, unplayed = [], [], set()
    # A replay runs on the server's own CPU clock, so several may share the machine.
    pool = ThreadPoolExecutor(os.cpu_count())
    replays = {version: {name: pool.submit(real_servers.validate, options, name, binary) for name in options.scenarios}
               for version, binary in real_servers.servers(options).items()}
    for version, by_name in replays.items():
        results = []
        for name, replay in by_name.items():
            try:
                results.append(replay.result())
            except real_servers.Refused as refusal:
                if "cannot play" not in str(refusal) and "has no setting" not in str(refusal):
                    raise
                unplayed.add(f"`{name}`" + f" on {version}" * ("has no setting" in str(refusal)))
                continue
            if not results[-1]["passes"]:
                failed.append([version, f"`{name}`", real_servers.failures(results[-1])])
            print(version, name, real_servers.failures(results[-1]) or "agrees", file=sys.stderr, flush=True)
        rows.append(summary(version, results))

    parts = [real_servers.markdown_table(["Version", "Binary", "Agree", "Hit rate, mean", "Hit rate, worst", "Evicted",
                                          "Expired", "Keys", "Memory"], rows)]
    if failed:
        parts.append(real_servers.markdown_table(["Version", "Disagrees on", "Errors, in points or per cent"], failed))
    if unplayed:
        parts.append(f"Left out, as one server cannot play them or the version lacks a setting: {', '.join(sorted(unplayed))}.")
    text = "\n\n".join(parts)
    print(text)
    if options.write:
        between = re.compile(r"(?<=<!-- agreement -->\n).*(?=<!-- /agreement -->)", re.DOTALL)
        PAGE.write_text(between.sub(lambda _: f"\n{text}\n\n", PAGE.read_text()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
