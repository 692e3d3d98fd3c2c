"""Writes the program for a seed, which checks or times an expression of two to six operators."""

import copy
import random
import re

from draft import ELEMENTS, HALVES, REALS, STEP, WIDE_UNSIGNED, Draft, UnsuitableError
from folds import FOLDS
from moves import MOVES, MOVES_OF_AXES
from ready import READY
from resampling import RESAMPLING
from sums import SHARING, SUMS
from tangle import tangle
from windows import RARER_WINDOWS, WINDOWS

LANGUAGE = (*MOVES, *MOVES_OF_AXES, *SUMS, *SHARING, *WINDOWS, *RARER_WINDOWS, *RESAMPLING, *FOLDS)
OPERATORS = (*LANGUAGE, *READY)
AXES = ("nchw",) * 4 + ("chw",) * 4 + ("hw", "hw", "nhw", "cw", "w", "cdhw", "nc")
TANGLED = 8  # one seed in so many starts with a tangle

PROGRAM = """// Seed {seed}: {title}.
#include "fuzz/fuzz.hpp"

namespace test {{

void run_{seed}(trial& t) {{
{body}
}}

TEST_CASE("random expression {seed}") {{ trial::repeat({runs}, run_{seed}); }}

}}  // namespace test
"""

TIMED_PROGRAM = """// Seed {seed}: {title}.
#include "fuzz/timed.hpp"

namespace test {{

void fused_{seed}(race& t) {{
{fused}
}}

void stepwise_{seed}(race& t) {{
{stepwise}
}}

TEST_CASE("random expression {seed}") {{
  race::run(fused_{seed}, stepwise_{seed}, plain_copy, large_bytes);
}}

}}  // namespace test
"""


def begin(chance: random.Random, timed: bool) -> Draft:
    d = Draft(chance, constancy=chance.choice([0, 0.3, 0.6, 0.9]), timed=timed)
    d.element = d.pick(ELEMENTS)
    most = {"n": 3, "c": chance.choice([4, 4, 40]), "d": 6, "h": 70, "w": 300}
    axes = d.pick(AXES)
    d.shape = {axis: d.side("h" if axes == "nc" else axis, d.size(most[axis])) for axis in axes}
    x = d.operand(d.shape, d.element)
    d.step(str(x), x.values)
    return d


def check_result(d: Draft) -> None:
    """Accumulating is a step of the trial, so it is for expressions without a gradient."""
    accumulates = d.element not in WIDE_UNSIGNED and not d.variables and d.sometimes(0.3)
    element = d.pick(REALS if accumulates else [d.element, "float", *ELEMENTS[:-1]])
    out = d.buffer(d.shape, element)
    if accumulates:
        rounds = str(not d.whole).lower()
        d.lines.append(
            f"t.then([&](const array& v) {{ return v * 2 - {out}.values(); }}, {rounds});"
        )
        d.lines.append(f"check_result(t, {out}, hd::accumulate({out}.view, {d.e}, 2, -1), true);")
    else:
        d.lines.append(f"check_result(t, {out}, hd::assign({out}.view, {d.e}));")


def check_gradient(d: Draft) -> str:
    """Returns the variable's name."""
    x, affine = d.variables[d.pick(list(d.variables))]
    dy = d.buffer(d.shape, f"const {d.pick(['float', 'float', 'double', *HALVES])}")
    gradient = d.buffer(x.shape, d.pick(REALS))
    known = f"{{{str(affine).lower()}, {str(d.rounds_to_half).lower()}}}"
    statement = f'hd::assign({gradient}.view, hd::grad<"x">({d.e}, {dy}.view))'
    d.lines.append(f"t.predict({x.name}, {dy}, {known});")
    d.lines.append(f"check_gradient(t, {gradient}, {statement});")
    return x.name


def drafted(seed: int, timed: bool) -> tuple[Draft, str]:
    """The expression, and the names of its operators."""
    chance = random.Random(seed)
    d = begin(chance, timed)
    names: list[str] = []
    depth = chance.randint(2, 6)
    while len(names) < depth:
        operator = chance.choice(OPERATORS)
        if seed % TANGLED == TANGLED - 1 and not names and d.element not in WIDE_UNSIGNED:
            operator = tangle
        attempt = copy.deepcopy(d, {id(chance): chance})
        try:
            operator(attempt)
        except UnsuitableError:
            continue
        d = attempt
        names.append(operator.__name__)
    return d, ", ".join(names)


def text_of(d: Draft, variable: str | None = None) -> str:
    body = "\n".join(f"  {line}" for line in d.lines)
    body = body.replace(f"<<{variable}>>", f'hd::let<"x">({variable}.view)')
    return re.sub(r"<<(x\d+)>>", r"\1.view", body)


def program(seed: int, runs: int) -> str:
    d, title = drafted(seed, timed=False)
    check_result(d)
    body = text_of(d, check_gradient(d) if d.variables else None)
    return PROGRAM.format(seed=seed, title=title, body=body, runs=runs)


def timed_program(seed: int) -> str:
    d, title = drafted(seed, timed=True)
    out = d.buffer(d.shape, "float" if d.element in WIDE_UNSIGNED else d.element)
    d.lines.append(f"measure(t, {out}, hd::assign({out}.view, {d.e}));")
    # The first value is an operand and the last is assigned, so neither is stored again.
    body = "".join(text_of(d).replace(STEP, "", 1).rsplit(STEP, 1))
    fused, stepwise = body.replace(STEP, ""), body.replace(STEP, "hd::materialize")
    return TIMED_PROGRAM.format(seed=seed, title=title, fused=fused, stepwise=stepwise)
