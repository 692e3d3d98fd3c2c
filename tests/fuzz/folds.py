"""Running sums, orders, counts, products, and folds of windows with borders."""

from draft import HALVES, Draft, Int, braced, option, suits
from sums import each, summed


def cumsum(d: Draft) -> None:
    axes = d.some_axes()
    summed(d)
    d.step(f'hd::cumsum<"{axes}">({d.e})', f'oracle::cumsum(v, "{axes}")')


def sort(d: Draft) -> None:
    name, axis = d.pick(["sort", "argsort"] if d.whole else ["sort"]), d.some_axes(1)
    d.bends()
    if name == "argsort":
        d.element, d.variables = "i32", {}
    d.step(f'hd::{name}<"{axis}">({d.e})', f"oracle::{name}(v, '{axis}')")


def histogram(d: Draft) -> None:
    suits(d.whole)
    axes, axis, bins = d.some_axes(3), d.new_axis(), d.size(20)
    d.element, d.variables = "i64", {}
    chosen = f"oracle::apply(v, oracle::iota('{axis}', {bins}), std::equal_to<>())"
    d.step(
        f'hd::histogram<"{axes}", "{axis}">(hd::cast<int>({d.e}), hd::size({bins.typed}))',
        f'oracle::sum({chosen}, "{axes}")',
        d.without(axes) | {axis: bins},
    )


def product(d: Draft) -> None:
    """A matrix product with another operand, which may have a batch."""
    half = d.element if d.element in HALVES else "float"
    d.arithmetic()
    axes, columns = d.some_axes(), {d.new_axis(): d.size(40)}
    shape = d.part_of_shape(0.2) | {axis: d.shape[axis] for axis in axes} | columns
    other = d.operand(shape, half)
    d.reals()
    d.step(
        f'hd::sum<"{axes}">({d.e} * {other})',
        f'oracle::sum(v * {other.values}, "{axes}")',
        d.without(axes) | columns,
    )


def window_fold(d: Draft) -> None:
    suits({"h", "w"} <= d.shape.keys() and not {"d", "r", "s"} & d.shape.keys())
    name = d.pick(["median", "min_pool", "weighted", "spread", "conv"])
    sides = [Int.of(d.chance.randint(1, 5)) if name == "median" else d.number(1, 7) for _ in "hw"]
    border, rule = d.border("hw")
    before, after = (braced((side - lead) // 2 for side in sides) for lead in (1, 0))
    padded = f'oracle::pad(v, "hw", {before}, {after}, {rule})'
    taps = f'oracle::im2col({padded}, {{"rs", {braced(sides)}}})'
    options = f"{option('window', sides)}, hd::same, {border}"
    d.not_empty("hw")

    if name == "median":
        heddle = f'hd::median<"rs">(hd::im2col(a, {options}))'
        oracle = f"oracle::median(oracle::merge({taps}, \"rs\", 'z'), 'z')"
    elif name == "min_pool":
        heddle, oracle = f"hd::min_pool(a, {options})", f'oracle::amin({taps}, "rs")'
    elif name == "conv":
        d.reals()
        heddle = f"hd::conv(a, hd::box({option('size', sides)}), hd::same, {border})"
        oracle = f'oracle::sum({taps}, "rs")'
    else:
        # Rounding would put equal neighbours on either side of the kink of `abs`.
        suits(d.whole)
        d.arithmetic()
        summed(d)
        second = "amax" if name == "spread" else "sum"
        window = f'hd::let<"window">(hd::im2col(a, {options}))'
        weight = f'hd::let<"weight">(hd::abs({window} - a))'
        heddle = f'hd::sum<"rs">({weight} * {window}) - hd::{second}<"rs">({weight})'
        distances = each("std::abs(a)").replace("(v, ", f"({taps} - v, ", 1)
        oracle = f'oracle::sum({distances} * {taps}, "rs") - oracle::{second}({distances}, "rs")'
    if name != "conv":
        d.bends()
    d.step(f"hd::call([&](const auto& a) {{ return {heddle}; }}, {d.e})", oracle)


FOLDS = (cumsum, sort, histogram, product, product, *[window_fold] * 4)
