"""A row's job in other layouts, types and sizes. Named axes leave its expression as it is."""

from collections.abc import Callable
from dataclasses import replace

from bench.spec import C, Job, Operand, Row, Size, bf16, f16, f32, f64, u8, u16

OTHER_TYPE = {f32: f16, f16: f32, bf16: f32, f64: f32, u8: f16, u16: f32}

ODD = ("smaller", "larger")
CHANNELS = {"grey": 1, "rgba": 4}
VARIED = ("layout", "type", "run-time", "larger", "one", *CHANNELS)


def in_other_layout(x: Operand) -> Operand:
    """Channels go from before the pixels or the taps to the end, or back."""
    rest = x.layout.replace("c", "")
    first = next((i for i, axis in enumerate(rest) if axis in "dhwtrs"), None)
    if rest == x.layout or first is None:
        return x
    planar = rest[:first] + "c" + rest[first:]
    return replace(x, layout=planar if x.layout.endswith("c") else rest + "c")


def in_other_type(x: Operand) -> Operand:
    return x if x.fixed else replace(x, dtype=OTHER_TYPE.get(x.dtype, x.dtype))


def at_run_time(x: Operand) -> Operand:
    return replace(x, shape=tuple(map(int, x.shape)))


def with_channels(x: Operand, count: int) -> Operand:
    extents = zip(x.axes, x.shape, strict=True)
    return replace(x, shape=tuple(C(count) if axis == "c" else e for axis, e in extents))


def takes_any_colours(job: Job) -> bool:
    """Whether it has frames of three bytes a pixel, and treats all their channels alike."""
    frames = any(x.dtype == u8 and x.layout[-1] == "c" and x.shape[-1] == 3 for x in job.operands)
    images = [x for x in job.operands if "w" in x.axes and not x.make]
    return frames and all("c" in x.axes for x in images) and not job.include


def with_each(job: Job, change: Callable[[Operand], Operand]) -> Job:
    return replace(
        job,
        inputs={name: change(x) for name, x in job.inputs.items()},
        outputs={name: change(x) for name, x in job.outputs.items()},
    )


def retyped(job: Job) -> Job:
    """A dense product takes the tensor cores' rate in a half type, and only then."""
    other = with_each(job, in_other_type)
    halves = next(iter(other.inputs.values())).dtype == f16
    dense = job.unit != "f32" or any("k" in x.axes and "c" in x.axes for x in job.inputs.values())
    return replace(other, unit="f16" if halves and dense else "f32")


def outline(job: Job) -> list[object]:
    return [(x.layout, x.dtype, [(type(e), e) for e in x.shape]) for x in job.operands]


def guise(row: Row, name: str, size: Size) -> Job | None:
    """None if it would be the row's own job, or if that names its layouts and types itself."""
    own = row.job(size)
    if name in ODD:
        other = row.job(replace(size, nudge=-2 if name == "smaller" else 2))
    elif name == "one":
        other = row.job(replace(size, most_batch=1))
    elif own.runs_itself:
        return None
    elif name in CHANNELS:
        if not takes_any_colours(own):
            return None
        other = with_each(own, lambda x: with_channels(x, CHANNELS[name]))
    elif name == "type":
        other = retyped(own)
    else:
        other = with_each(own, in_other_layout if name == "layout" else at_run_time)
    return None if outline(other) == outline(own) else other
