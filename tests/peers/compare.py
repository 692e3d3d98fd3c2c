"""Compares values and gradients with PyTorch's: `compare.py cpu|gpu SEED COUNT`."""

import sys
from random import Random

import numpy as np
import torch
from bridge import HeddleError, Library
from trials import KINDS, Trial

# Of a result's largest value, or of 1 if that is more: about 80 roundings of a float.
TOLERANCE = 1e-5
MOST_DRAWS = 200


def draw(seed: int, number: int) -> Trial:
    """A configuration that PyTorch takes. It does not depend on the trials before it."""
    random, kind = Random(f"{seed} {number}"), KINDS[number % len(KINDS)]
    for _ in range(MOST_DRAWS):
        trial = Trial(random)
        try:
            kind(trial)
        except RuntimeError as error:
            refusal = error
        else:
            return trial
    sys.exit(f"compare: PyTorch takes no configuration of {kind.__name__}: {refusal}")


def largest_error(library: Library, trial: Trial) -> float:
    """Raises if it is more than the tolerance."""
    largest = 0.0
    results = library.run(trial.program)
    for found, (name, expected) in zip(results, trial.expected.items(), strict=True):
        if found.shape != expected.shape:
            raise ValueError(f"the {name} has shape {found.shape}, and PyTorch's {expected.shape}")
        error = np.abs(found - expected).max(initial=0) / np.abs(expected).max(initial=1)
        if not error <= TOLERANCE:
            raise ValueError(f"the {name} differs by {error:.1e}")
        largest = max(largest, float(error))
    return largest


def main(executor: str, seed: int, count: int) -> int:
    trials = [draw(seed, number) for number in range(count)]
    library = Library((trial.program for trial in trials), executor)
    errors: dict[str, list[float]] = {kind.__name__: [] for kind in KINDS}
    explained = unexplained = 0
    for number, trial in enumerate(trials):
        try:
            errors[KINDS[number % len(KINDS)].__name__].append(largest_error(library, trial))
        except (HeddleError, ValueError) as difference:
            explained += bool(trial.departure)
            unexplained += not trial.departure
            print(
                f"{trial.departure or 'UNEXPLAINED'}: {number}, {trial.description}: {difference}"
            )

    print(f"PyTorch {torch.__version__}, seed {seed}")
    for name, each in errors.items():
        print(f"{name}: {len(each)} agree, within {max(each, default=0):.1e}")
    agreeing = count - explained - unexplained
    print(f"{agreeing} agree, {explained} differ as documented, {unexplained} differ otherwise")
    return 1 if unexplained else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
