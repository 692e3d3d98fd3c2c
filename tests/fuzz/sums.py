"""Elementwise operators, reductions, and the ways to share a value."""

from draft import ELEMENTS, HALVES, INTEGERS, REALS, WIDE_UNSIGNED, Draft, suits


def each(formula: str) -> str:
    return f"oracle::apply(v, [&](double a) {{ return {formula}; }})"


def pairs(other: str, formula: str) -> str:
    return f"oracle::apply(v, {other}, [](double a, double b) {{ return {formula}; }})"


def divisor(d: Draft) -> str:
    """Of a value that saturates near 1, where a gradient is what float leaves of a cancellation."""
    return d.define("p", "const int", "t.magnitude() + 8") if d.variables else "8"


def piecewise(d: Draft) -> None:
    heddle, formula = d.chance.choice(
        [
            ("hd::relu(@)", "std::max(a, 0.0)"),
            ("hd::abs(@)", "std::abs(a)"),
            ("hd::clamp(@, -2, 7)", "std::clamp(a, -2.0, 7.0)"),
            ("hd::leaky_relu(@, 2)", "a < 0 ? 2 * a : a"),
            ("hd::map(parabola{}, @ + 0)", "a * (a + 1)"),
        ]
    )
    d.arithmetic()
    d.bends()
    d.step(heddle.replace("@", d.e), each(formula))


def smooth(d: Draft) -> None:
    heddle, formula = d.chance.choice(
        [
            ("hd::tanh(@ / #)", "std::tanh(a / #)"),
            ("hd::sigmoid(@ / #)", "1 / (1 + std::exp(-a / #))"),
            ("hd::exp(-hd::abs(@) / 8)", "std::exp(-std::abs(a) / 8)"),
            ("hd::log(hd::abs(@) + 1)", "std::log(std::abs(a) + 1)"),
            ("hd::sqrt(hd::abs(@) + 1)", "std::sqrt(std::abs(a) + 1)"),
            ("hd::pow(hd::abs(@) + 1, 0.25)", "std::pow(std::abs(a) + 1, 0.25)"),
            ("hd::sin(@ / #)", "std::sin(a / #)"),
            ("hd::cos(@ / # + 1)", "std::cos(a / # + 1)"),
            ("hd::tan(hd::tanh(@ / #))", "std::tan(std::tanh(a / #))"),
            ("hd::asin(hd::tanh(@ / #) / 2)", "std::asin(std::tanh(a / #) / 2)"),
            ("hd::acos(hd::tanh(@ / #) / 2)", "std::acos(std::tanh(a / #) / 2)"),
            ("hd::atan(@ / #)", "std::atan(a / #)"),
            ("hd::atan2(@, #)", "std::atan2(a, #)"),
            ("hd::hypot(3, @)", "std::hypot(3, a)"),
            ("hd::erf(@ / #)", "std::erf(a / #)"),
            ("hd::exp2(-hd::abs(@) / 8)", "std::exp2(-std::abs(a) / 8)"),
            ("hd::expm1(-hd::abs(@) / #)", "std::expm1(-std::abs(a) / #)"),
            ("hd::log2(hd::abs(@) + 1)", "std::log2(std::abs(a) + 1)"),
            ("hd::log1p(hd::abs(@))", "std::log1p(std::abs(a))"),
            ("hd::rsqrt(hd::abs(@) + 1)", "1 / std::sqrt(std::abs(a) + 1)"),
            ("hd::silu(@)", "a / (1 + std::exp(-a))"),
            ("hd::gelu(@)", "a * std::erfc(-a / std::sqrt(2.0)) / 2"),
            ("hd::softplus(@)", "a > 40 ? a : std::log1p(std::exp(a))"),
        ]
    )
    d.arithmetic()
    d.reals()
    d.bends()
    by = divisor(d) if "#" in heddle else ""
    d.step(heddle.replace("@", d.e).replace("#", by), each(formula.replace("#", by)), rounds=True)


def stepped(d: Draft) -> None:
    suits(d.whole)
    d.arithmetic()
    choices = [
        ("hd::floor(@ / 4)", "std::floor(a / 4)", "float"),
        ("hd::round(@ / 2)", "std::nearbyint(a / 2)", "float"),
        ("hd::ceil(@ / 4)", "std::ceil(a / 4)", "float"),
        ("hd::trunc(@ / 4)", "std::trunc(a / 4)", "float"),
        ("hd::sign(@)", "(a > 0) - (a < 0)", d.element),
        ("hd::isnan(hd::sqrt(@))", "a < 0", "bool"),
        ("hd::isfinite(1 / (@))", "a != 0", "bool"),
        ("hd::floor_div(@, -3)", "std::floor(a / -3)", d.element),
        ("@ % 5", "a - 5 * std::floor(a / 5)", d.element),
        ("!(@ > 2) || @ == 5", "a <= 2 || a == 5", "bool"),
    ]
    if d.element == "i32":
        bits = "((static_cast<int>(a) >> 1) ^ 5) & ~2"
        choices.append(("((@ >> 1) ^ 5) & ~2", bits, "i32"))
    heddle, formula, d.element = d.chance.choice(choices)
    d.variables = {}
    d.step(heddle.replace("@", d.e), each(formula))


def cast(d: Draft) -> None:
    d.element = d.pick(ELEMENTS if d.whole else REALS)
    if d.element not in REALS:
        d.variables = {}
    # Rounding to float would drown the step of a finite difference. The trial allows for it anyway.
    oracle = "v" if d.element in REALS else f"rounded(v, describe<{d.element}>())"
    d.step(f"hd::cast<{d.element}>({d.e})", oracle)


def binary(d: Draft) -> None:
    d.arithmetic()
    shape = d.part_of_shape() | ({d.new_axis(): d.size(5)} if d.sometimes(0.15) else {})
    other = d.operand(shape, d.pick(["float", "float", "double", *HALVES, *INTEGERS]))
    if other.element not in INTEGERS:
        d.reals()
        d.element = "double" if other.element == "double" else d.element
    heddle, formula = d.chance.choice(
        [
            ("{1} + {0}", "a + b"),
            ("{0} - {1}", "a - b"),
            ("{0} * {1}", "a * b"),
            ("hd::maximum({0}, {1})", "std::max(a, b)"),
            ("hd::minimum({1}, {0})", "std::min(a, b)"),
        ]
    )
    if heddle.startswith("hd::"):
        d.bends()
    d.step(heddle.format(d.e, other), pairs(other.values, formula), d.shape | shape)


def where(d: Draft) -> None:
    d.arithmetic()
    mask, axis = d.operand(d.part_of_shape(), "bool"), d.some_axes(1)
    extent = d.shape[axis]
    d.step(
        f'hd::where({mask}, {d.e}, hd::iota<"{axis}">({extent.typed}))',
        f"v * {mask.values} + oracle::iota('{axis}', {extent}) * (1 - {mask.values})",
    )


def reduce(d: Draft) -> None:
    name, axes = d.pick(["sum", "sum", "mean", "amax", "amin"]), d.some_axes(3)
    if name != "sum":
        d.not_empty(axes)
    if name == "mean":
        d.reals()
    elif name == "sum":
        summed(d)
    else:
        d.bends()
    named = "" if len(axes) == len(d.shape) else f'<"{axes}">'
    d.step(
        f"hd::{name}{named}({d.e})", f'oracle::{name}(v, "{axes}")', d.without(axes), name == "mean"
    )


def search(d: Draft) -> None:
    """Only exact values are sure to have their ties and zeros where the oracle has them."""
    suits(d.whole)
    name, axes = d.pick(["argmax", "argmax", "argmin", "argmin", "any", "all"]), d.some_axes(3)
    if name.startswith("arg"):
        d.not_empty(axes)
    d.element = "i32" if name.startswith("arg") else "bool"
    d.variables = {}
    d.step(f'hd::{name}<"{axes}">({d.e})', f'oracle::{name}(v, "{axes}")', d.without(axes))


def summed(d: Draft) -> None:
    """Sums of unsigned numbers may be unsigned too."""
    if d.element in (*WIDE_UNSIGNED, "u8", "u16", "bool"):
        d.element = "u64"
    else:
        d.arithmetic()


def ramped(d: Draft, axis: str, heddle: str, oracle: str) -> tuple[str, str]:
    """Both times a ramp. Without it, a norm's gradient would cancel to 0 along a broadcast axis."""
    extent = d.shape[axis]
    return (
        f'{heddle} * (hd::iota<"{axis}">({extent.typed}) + 1) / {extent}',
        f"{oracle} * (oracle::iota('{axis}', {extent}) + 1) / {extent}",
    )


def normalize(d: Draft) -> None:
    name, axes = d.pick(["softmax", "softmax", "log_softmax", "logsumexp", "var"]), d.some_axes()
    d.not_empty(axes)
    d.reals()
    d.bends()
    by = divisor(d)
    heddle, oracle = f"{d.e} / {by}", f"v / {by}"
    if d.variables:
        heddle, oracle = ramped(d, axes[0], heddle, oracle)
    shape = None if name.endswith("softmax") else d.without(axes)
    d.step(f'hd::{name}<"{axes}">({heddle})', f'oracle::{name}({oracle}, "{axes}")', shape, True)


def scatter_add(d: Draft) -> None:
    replaced, size = d.some_axes(), d.size(20)
    size = d.side(replaced[0], size)
    index = d.indices({axis: d.shape[axis] for axis in replaced}, -1, size)
    axis = d.pick([replaced[0], d.new_axis()])
    summed(d)
    d.step(
        f'hd::scatter_add<"{axis}">({d.e}, {index}, hd::size({size.typed}))',
        f"oracle::scatter_add(v, '{axis}', {index.values}, {size})",
        d.without(axis if axis in replaced else replaced) | {axis: size},
    )


def materialize(d: Draft) -> None:
    d.step(f"hd::materialize({d.e})", "v")


def residual(d: Draft) -> None:
    """Uses the value twice, under a name or as the argument of a `call`."""
    d.arithmetic()
    axis = d.some_axes(1)
    heddle, oracle = f'hd::flip<"{axis}">(a)', f'oracle::flip(v, "{axis}")'
    if {"h", "w"} <= d.shape.keys() and d.sometimes(0.7):
        d.reals()
        heddle = 'hd::conv(a, hd::taps<"rs">(hd::size(2_c, 3_c), {1, -2, 0, 2, 1, -1}), hd::same)'
        oracle = 'oracle::conv(v, {{"rs", {2, 3}}, {1, -2, 0, 2, 1, -1}}, oracle::same)'
    block = f"[](const auto& a) {{ return a - {heddle} * 2; }}"
    named = f'{block}(hd::let<"{d.e}">({d.e}))'
    d.step(d.pick([named, f"hd::call({block}, {d.e})"]), f"v - {oracle} * 2")


ELEMENTWISE = (piecewise, smooth, smooth, stepped, cast, binary, binary, where)
SUMS = (*ELEMENTWISE, reduce, reduce, search, normalize, normalize)
SHARING = (scatter_add, materialize, residual, residual)
