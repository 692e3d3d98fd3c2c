"""Builds the programs of some seeds side by side, and runs each."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

MOST_SECONDS = 900
# So many programs share one run of the compiler, which would else spend a third on the headers.
MOST_TOGETHER = 4


@dataclass
class Outcome:
    source: Path
    title: str
    failed: bool
    text: str

    @staticmethod
    def of(source: Path, failed: bool, text: str) -> "Outcome":
        return Outcome(source, source.read_text().splitlines()[0][3:], failed, text)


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


class Batches:
    """Its arguments are FOLDER FIRST COUNT JOBS SUFFIX COMPILER... -- LIBRARY..."""

    def __init__(self, *arguments: str) -> None:
        self.folder = Path(arguments[0])
        first, count, self.jobs = map(int, arguments[1:4])
        self.seeds = range(first, first + count)
        self.suffix, *command = arguments[4:]
        cut = command.index("--")
        self.compiler, self.libraries = command[:cut], command[cut + 1 :]

    def run_case(self, binary: Path, source: Path) -> Outcome:
        outcome = Outcome.of(source, *failure_of(binary, f"--source-file=*{source.name}"))
        if not outcome.failed:
            source.unlink()
        return outcome

    def attempt(self, sources: list[Path]) -> list[Outcome]:
        together = sources[0].with_stem(f"from_{sources[0].stem}")
        together.write_text("".join(f'#include "{source.name}"\n' for source in sources))
        binary = together.with_suffix("")
        failed, text = failure_of(*self.compiler, together, *self.libraries, "-o", binary)
        together.unlink()
        if not failed:
            outcomes = [self.run_case(binary, source) for source in sources]
            if not any(outcome.failed for outcome in outcomes):
                binary.unlink()
            return outcomes
        if len(sources) > 1:
            return [self.attempt([source])[0] for source in sources]
        causes = [line[:300] for line in text.splitlines() if "error" in line]
        return [Outcome.of(sources[0], True, "\n".join(causes[:5]) or text)]

    def outcomes(self, program: Callable[[int], str]) -> Iterator[Outcome]:
        """In the order of the seeds. A program that fails is printed, and its files stay."""
        share = min(MOST_TOGETHER, -(-len(self.seeds) // self.jobs))

        def try_share(start: int) -> list[Outcome]:
            sources = []
            for seed in self.seeds[start : start + share]:
                sources.append(self.folder / f"seed_{seed}{self.suffix}")
                sources[-1].write_text(program(seed))
            return self.attempt(sources)

        with ThreadPoolExecutor(self.jobs) as pool:
            for each in chain.from_iterable(pool.map(try_share, range(0, len(self.seeds), share))):
                if each.failed:
                    print(f"{each.source} failed:\n{each.source.read_text()}\n{each.text}\n")
                yield each
                sys.stdout.flush()
