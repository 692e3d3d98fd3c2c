"""Builds and runs the programs for some seeds, and prints each one that fails.

usage: run_programs.py FOLDER FIRST COUNT RUNS JOBS SUFFIX COMPILER... -- LIBRARY...
"""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from generate import program

MOST_SECONDS = 900


@dataclass
class Outcome:
    source: Path
    runs: int = 0
    fault: str = ""


def failure_of(*command: str | Path) -> tuple[bool, str]:
    try:
        done = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=MOST_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return True, f"{command[0]} took more than {MOST_SECONDS} s"
    return done.returncode != 0, f"{done.stdout}exit status {done.returncode}"


def attempt(source: Path, compiler: list[str], libraries: list[str]) -> Outcome:
    binary = source.with_suffix("")
    failed, text = failure_of(*compiler, source, *libraries, "-o", binary)
    if failed:
        causes = [line[:300] for line in text.splitlines() if "error" in line]
        return Outcome(source, fault="\n".join(causes[:5]) or text)
    failed, text = failure_of(binary)
    runs = re.search(r"^(\d+) runs$", text, re.MULTILINE)
    if failed or not runs:
        return Outcome(source, fault=text)
    binary.unlink()
    source.unlink()
    return Outcome(source, int(runs[1]))


def main(folder: str, *arguments: str) -> int:
    first, count, runs, jobs = map(int, arguments[:4])
    suffix, *command = arguments[4:]
    cut = command.index("--")

    def try_seed(seed: int) -> Outcome:
        source = Path(folder, f"seed_{seed}{suffix}")
        source.write_text(program(seed, runs))
        return attempt(source, command[:cut], command[cut + 1 :])

    outcomes = []
    with ThreadPoolExecutor(jobs) as pool:
        for outcome in pool.map(try_seed, range(first, first + count)):
            outcomes.append(outcome)
            if outcome.fault:
                print(f"{outcome.source} failed:\n{outcome.source.read_text()}\n{outcome.fault}\n")
                sys.stdout.flush()
    passed = sum(outcome.runs > 0 for outcome in outcomes)
    failed = sum(bool(outcome.fault) for outcome in outcomes)
    print(f"{sum(outcome.runs for outcome in outcomes)} runs")
    print(f"{passed} passed, {failed} failed, {count - passed - failed} skipped")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
