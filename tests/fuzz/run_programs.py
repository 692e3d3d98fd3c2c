"""Checks the programs of some seeds, and prints each one that fails.

usage: run_programs.py RUNS FOLDER FIRST COUNT JOBS SUFFIX COMPILER... -- LIBRARY...
"""

import re
import sys

from batches import Batches
from generate import program


def main(runs: str, *arguments: str) -> int:
    outcomes = list(Batches(*arguments).outcomes(lambda seed: program(seed, int(runs))))
    done = [
        int(re.findall(r"^(\d+) runs$", outcome.text, re.MULTILINE)[0])
        for outcome in outcomes
        if not outcome.failed
    ]
    skipped, failed = done.count(0), len(outcomes) - len(done)
    print(f"{sum(done)} runs")
    print(f"{len(done) - skipped} passed, {failed} failed, {skipped} skipped")
    return 0 if any(done) and not failed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
