"""Times the expressions of some seeds, fused and step by step, and sums up the ratios.

usage: time_programs.py FOLDER FIRST COUNT JOBS SUFFIX COMPILER... -- LIBRARY...
"""

import re
import statistics
import sys

from batches import Batches
from generate import timed_program

MOST_OVER_STEPWISE, MOST_OVER_FLOOR = 1.25, 2

TIMES = re.compile(
    r"^operands (.*)\nfused (\S+) s: (.*)\nstepwise (\S+) s: (.*)\nfloor (\S+) s$", re.MULTILINE
)


def summary(name: str, ratios: list[float], most: float) -> str:
    ordered = sorted(ratios)
    within = sum(ratio <= most for ratio in ratios)
    return (
        f"over {name}: median {statistics.median(ordered):.2f}, "
        f"90% within {ordered[(len(ordered) * 9 - 1) // 10]:.2f}, worst {ordered[-1]:.2f}; "
        f"{within} of {len(ordered)} within {most}"
    )


def main(*arguments: str) -> int:
    over_stepwise, over_floor, failed, skipped = [], [], 0, 0
    print("    us  /stepwise  /floor")
    for outcome in Batches(*arguments).outcomes(timed_program):
        if outcome.failed:
            failed += 1
        elif found := TIMES.search(outcome.text):
            fused, stepwise, floor = map(float, found.group(2, 4, 6))
            over_stepwise.append(fused / stepwise)
            over_floor.append(fused / floor)
            figures = f"{1e6 * fused:6.0f} {over_stepwise[-1]:10.2f} {over_floor[-1]:7.2f}"
            print(f"{figures}  {outcome.title} {found[1]}. Fused: {found[3]}. Stepwise: {found[5]}")
        else:
            skipped += 1
    if over_floor:
        print(summary("stepwise", over_stepwise, MOST_OVER_STEPWISE))
        print(summary("floor", over_floor, MOST_OVER_FLOOR))
    print(f"{len(over_floor)} timed, {failed} failed, {skipped} skipped")
    return 0 if over_floor and not failed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
