"""The operators that only move data. Each adds itself to a draft, if it suits that."""

from draft import Draft, Int, braced, option, suits


def narrow(d: Draft) -> None:
    axes = d.some_axes()
    starts, sizes, steps = [], [], []
    for axis in axes:
        extent = d.shape[axis]
        step = d.number(1, 3) if d.sometimes(0.3) else Int.of(1)
        size = d.number(1, (extent + step - 1) // step)
        reach = (size - 1) * step
        start = d.number(0, extent - reach - 1)
        backwards = d.sometimes(0.2)
        starts.append(start + reach if backwards else start)
        sizes.append(size)
        steps.append(step * -1 if backwards else step)
    options = f"{option('start', starts)}, {option('size', sizes)}, {option('step', steps)}"
    d.step(
        f'hd::narrow<"{axes}">({d.e}, {options})',
        f'oracle::narrow(v, "{axes}", {braced(starts)}, {braced(sizes)}, {braced(steps)})',
        d.shape | dict(zip(axes, sizes, strict=True)),
    )


def narrow_as(d: Draft) -> None:
    like = {axis: d.number(0, d.shape[axis]) for axis in d.some_axes()}
    axes = "".join(like)
    d.step(
        f'hd::narrow_as<"{axes}">({d.e}, {d.operand(like, "u8")})',
        f'oracle::narrow(v, "{axes}", {{0}}, {braced(like.values())})',
        d.shape | like,
    )


def pad(d: Draft) -> None:
    axes = d.some_axes()
    before, after = ([d.number(-1, 5) for _ in axes] for _ in range(2))
    padded = {
        a: d.shape[a] + first + last for a, first, last in zip(axes, before, after, strict=True)
    }
    for extent in padded.values():
        d.at_least(extent, 0)
    border, rule = d.border(axes)
    d.step(
        f'hd::pad<"{axes}">({d.e}, {option("before", before)}, {option("after", after)}, {border})',
        f'oracle::pad(v, "{axes}", {braced(before)}, {braced(after)}, {rule})',
        d.shape | padded,
    )


def permute(d: Draft) -> None:
    suits(len(d.shape) > 1)
    d.step(f'hd::permute<"{d.shuffled(d.shape)}">({d.e})', "v")


def renamed(d: Draft, old: str, new: str) -> None:
    d.step(
        f'hd::rename<"{old}", "{new}">({d.e})',
        f'oracle::rename(v, "{old}", "{new}")',
        d.without(old) | {to: d.shape[axis] for axis, to in zip(old, new, strict=True)},
    )


def rename(d: Draft) -> None:
    axes = d.some_axes()
    renamed(d, axes, axes[::-1] if len(axes) > 1 else d.new_axis())


def flip(d: Draft) -> None:
    axes = d.some_axes()
    d.step(f'hd::flip<"{axes}">({d.e})', f'oracle::flip(v, "{axes}")')


def roll(d: Draft) -> None:
    axis, by = d.some_axes(1), d.number(-20, 20)
    d.step(f'hd::roll<"{axis}">({d.e}, hd::shift({by.typed}))', f"oracle::roll(v, '{axis}', {by})")


def select(d: Draft) -> None:
    axis = d.some_axes(1)
    at = d.number(0, d.shape[axis] - 1)
    d.step(
        f'hd::select<"{axis}">({d.e}, {at.typed})',
        f'oracle::select(v, "{axis}", {{{at}}})',
        d.without(axis),
    )


def split(d: Draft) -> None:
    axis = d.some_axes(1)
    extent, part = d.shape[axis], d.number(1, 4)
    d.at_least(extent // part * part, extent)
    parts = {axis: extent // part, d.new_axis(): part}
    order = d.shuffled(parts)
    sizes = ", ".join("hd::rest" if a == axis else part.typed for a in order)
    d.step(
        f'hd::split<"{axis}", "{order}">({d.e}, hd::size({sizes}))',
        f"oracle::split(v, '{axis}', {{\"{order}\", {braced(parts[a] for a in order)}}})",
        d.shape | parts,
    )


def merge(d: Draft) -> None:
    parts = d.some_axes(2, 2)
    axis = d.pick(parts)
    d.step(
        f'hd::merge<"{parts}", "{axis}">({d.e})',
        f"oracle::merge(v, \"{parts}\", '{axis}')",
        d.without(parts) | {axis: d.shape[parts[0]] * d.shape[parts[1]]},
    )


def concat(d: Draft) -> None:
    axis, extent = d.some_axes(1), d.size(9)
    other = d.operand(d.shape | {axis: extent}, d.element)
    first, second = d.chance.sample([(d.e, "v"), (str(other), other.values)], 2)
    d.step(
        f'hd::concat<"{axis}">({first[0]}, {second[0]})',
        f"oracle::concat('{axis}', {first[1]}, {second[1]})",
        d.shape | {axis: d.shape[axis] + extent},
    )


def stack(d: Draft) -> None:
    axis, other = d.new_axis(), d.operand(d.part_of_shape(0.8), d.element)
    d.step(
        f'hd::stack<"{axis}">({d.e}, {other})',
        f"oracle::stack('{axis}', {{v, {other.values}}})",
        d.shape | {axis: Int.of(2)},
    )


def broadcast(d: Draft) -> None:
    axis, extent = d.new_axis(), d.size(20)
    d.step(
        f'hd::broadcast<"{axis}">({d.e}, hd::size({extent.typed}))',
        f"v + oracle::iota('{axis}', {extent}) * 0",
        d.shape | {axis: extent},
    )


def gather(d: Draft) -> None:
    axis = d.some_axes(1)
    shape = d.part_of_shape(0.2) | {d.pick([axis, axis, d.new_axis()]): d.side(axis, d.size(20))}
    index = d.indices(shape, -3, d.shape[axis] + 2)
    border, rule = d.border(axis)
    d.step(
        f'hd::gather<"{axis}">({d.e}, {index}, {border})',
        f"oracle::gather(v, '{axis}', {index.values}, {rule})",
        d.without(axis) | shape,
    )


MOVES = (narrow, narrow, narrow_as, pad, pad, permute, rename, flip, roll, select)
MOVES_OF_AXES = (split, merge, concat, stack, broadcast, gather)
