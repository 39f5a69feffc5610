"""What the scripts that hold evictsim against real servers have in common."""
import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def parser(description):
    """Options for the program and for which servers to use."""
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("--evictsim", default=str(ROOT / "build" / "evictsim"))
    options.add_argument("--server", action="append", help="only this version; may be repeated")
    return options


def servers(options):
    """Binaries by version: Debian's, and each VERSION/bin/ in the folder that EVICTSIM_SERVERS names."""
    found = {"redis-7.0": "/usr/bin/redis-check-rdb"}
    if folder := os.environ.get("EVICTSIM_SERVERS"):
        for binary in Path(folder).glob("*/bin/*-server"):
            version = binary.parents[1].name
            if binary.name == version.split("-")[0] + "-server":
                found[version] = str(binary)
    return {version: found[version] for version in sorted(found) if version in (options.server or found)}


class Refused(Exception):
    """validate ended with status 2."""


def validate(options, scenario, binary, *flags):
    """The JSON result of validate, for a built-in name or a scenario given as a dict."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        if isinstance(scenario, dict):
            json.dump({"format": 1, **scenario}, file)
            file.flush()
            scenario = file.name
        done = subprocess.run([options.evictsim, "validate", scenario, "--binary", binary, "--format", "json", *flags],
                              capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise Refused(done.stderr.strip())
    return json.loads(done.stdout)


def failures(result):
    """Each figure past its limit, with its error and what chance alone gave, in points or per cent."""
    return ", ".join(f"{name} {100 * check['error']:+.1f} (chance {100 * check['by_chance']:.1f})"
                     for name, check in result["checks"].items() if not check["passes"])


def markdown_table(headings, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [headings, ["---"] * len(headings), *rows])
