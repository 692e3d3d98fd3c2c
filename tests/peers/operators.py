"""Checks the ready-made operators against their peers: `operators.py EXECUTOR [WORD...]`.

A word is a picture's file, or else the start of the names that are checked.
"""

import sys
from collections import defaultdict
from pathlib import Path
from random import Random

import cv2
import nn_trials
import numpy as np
import torch
import vision_cases
from bridge import HeddleError, Library
from compare import largest_error
from program import Array
from trials import Trial
from vision_cases import Case

DRAWS = 8


def generated() -> list[Array]:
    """Noise, noise on gentle slopes at odd sides, and a picture smaller than most windows."""
    random = np.random.default_rng(0)
    slopes = cv2.resize(random.random((5, 6, 3)) * 300 - 25, (83, 61)) + random.normal(
        0, 4, (61, 83, 3)
    )
    noises = [random.integers(0, 256, (h, w, 3), np.uint8) for h, w in ((48, 64), (3, 2))]
    return [vision_cases.as_bytes(slopes), *noises]


def read(path: str) -> Array:
    picture = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
    if picture is None:
        sys.exit(f"operators: OpenCV cannot read {path}")
    return np.asarray(picture)


def vision_line(library: Library, cases: list[Case]) -> str:
    """Raises if a case is past its tolerance."""
    offs = [case.difference(library.run(case.program())[0]).ravel() for case in cases]
    for case, off in zip(cases, offs, strict=True):
        if not np.all(off <= case.tolerance):
            shapes = [np.shape(x) or x for x in case.inputs]
            raise ValueError(f"{case.written} of {shapes} differs by {off.max():.3g}")
    every = np.concatenate(offs)
    if cases[0].expected.dtype.kind == "f":
        return f"{every.max():.0e}"
    return f"{every.max():.0f}" + f" ({100 * np.mean(every > 0):.2g}%)" * bool(every.any())


def main(executor: str, words: list[str]) -> int:
    pictures = generated() + [read(word) for word in words if Path(word).is_file()]
    starts = tuple(word for word in words if not Path(word).is_file()) or ("",)

    cases: dict[str, list[Case]] = defaultdict(list)
    for case in (c for kind in vision_cases.KINDS for x in pictures for c in kind(x)):
        if case.name.startswith(starts):
            cases[case.name].append(case)
    trials: dict[str, list[Trial]] = defaultdict(list)
    for draw in (kind for kind in nn_trials.KINDS if kind.__name__.startswith(starts)):
        for number in range(DRAWS):
            trials[draw.__name__].append(trial := Trial(Random(number)))
            draw(trial)
    for start in starts:
        if not any(name.startswith(start) for name in [*cases, *trials]):
            sys.exit(f"operators: '{start}' is no file, and starts no operator's name")

    programs = [trial.program for each in trials.values() for trial in each]
    programs += [case.program() for each in cases.values() for case in each]
    library = Library(programs, executor)
    print(f"OpenCV {cv2.__version__}, PyTorch {torch.__version__}; the largest differences:")
    failures = 0
    for name in [*cases, *trials]:
        try:
            if name in cases:
                print(f"{name}: {vision_line(library, cases[name])}")
            else:
                print(f"{name}: {max(largest_error(library, t) for t in trials[name]):.0e}")
        except (HeddleError, ValueError) as problem:
            failures += 1
            print(f"{name}: FAILED: {problem}")
    print(f"{len(cases) + len(trials) - failures} agree, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
