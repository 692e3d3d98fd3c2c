"""Builds and runs the programs for some seeds, and prints each one that fails.

usage: run_programs.py FOLDER FIRST COUNT RUNS JOBS SUFFIX COMPILER... -- LIBRARY...
"""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from generate import program

MOST_SECONDS = 900
# So many programs share one run of the compiler, which would else spend a third on the headers.
MOST_TOGETHER = 4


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


def run_case(binary: Path, source: Path) -> Outcome:
    failed, text = failure_of(binary, f"--source-file=*{source.name}")
    runs = re.search(r"^(\d+) runs$", text, re.MULTILINE)
    if failed or not runs:
        return Outcome(source, fault=text)
    source.unlink()
    return Outcome(source, int(runs[1]))


def attempt(sources: list[Path], compiler: list[str], libraries: list[str]) -> list[Outcome]:
    together = sources[0].with_stem(f"from_{sources[0].stem}")
    together.write_text("".join(f'#include "{source.name}"\n' for source in sources))
    binary = together.with_suffix("")
    failed, text = failure_of(*compiler, together, *libraries, "-o", binary)
    together.unlink()
    if not failed:
        outcomes = [run_case(binary, source) for source in sources]
        if not any(outcome.fault for outcome in outcomes):
            binary.unlink()
        return outcomes
    if len(sources) > 1:
        return [attempt([source], compiler, libraries)[0] for source in sources]
    causes = [line[:300] for line in text.splitlines() if "error" in line]
    return [Outcome(sources[0], fault="\n".join(causes[:5]) or text)]


def main(folder: str, *arguments: str) -> int:
    first, count, runs, jobs = map(int, arguments[:4])
    suffix, *command = arguments[4:]
    cut = command.index("--")

    share = min(MOST_TOGETHER, -(-count // jobs))
    seeds = range(first, first + count)

    def try_share(start: int) -> list[Outcome]:
        sources = []
        for seed in seeds[start : start + share]:
            sources.append(Path(folder, f"seed_{seed}{suffix}"))
            sources[-1].write_text(program(seed, runs))
        return attempt(sources, command[:cut], command[cut + 1 :])

    outcomes = []
    with ThreadPoolExecutor(jobs) as pool:
        for outcome in chain.from_iterable(pool.map(try_share, range(0, count, share))):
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
