"""Floors, targets and the families' means, and the table that shows them."""

from collections.abc import Iterable
from statistics import geometric_mean
from typing import Any

Result = dict[str, Any]


def with_floor(result: Result, rates: dict[str, float]) -> Result:
    for other in result.get("guises", {}).values():
        with_floor(other, rates)
    if "bytes" in result:
        moving = result["bytes"] / rates["bytes"]
        result["floor_us"] = max(moving, result["operations"] / rates[result["unit"]])
    return result


def target_of(result: Result, must: float | None, of: str, rows: dict[str, Result]) -> float | None:
    """None too if what it is a multiple of was not timed."""
    others = {name: row.get("us") for name, row in rows.items()}
    own = {"us": 1, "floor": result.get("floor_us"), "peer": best_peer(result)}
    unit = (others | result.get("peers", {}) | own).get(of)
    return must * unit if must and unit else None


def best_peer(result: Result) -> float | None:
    times: Iterable[float] = result.get("peers", {}).values()
    return min(times, default=None)


def lacks_peer(result: Result) -> bool:
    """One that was not timed may be faster, so the ratio to the best is only a lower bound."""
    return any(" failed: " in note for note in result.get("notes", []))


def ratio(time: float | None, unit: float | None) -> float | None:
    return time / unit if time and unit else None


def over_floor(result: Result) -> float | None:
    return ratio(result.get("us"), result.get("floor_us"))


def over_peer(result: Result) -> float | None:
    return ratio(result.get("us"), best_peer(result))


def misses(result: Result) -> bool:
    return bool(result.get("target_us")) and not 0 < result.get("us", 0) <= result["target_us"]


def loses(result: Result) -> bool:
    """So does a row that heddle cannot run."""
    return best_peer(result) is not None and not 0 < (over_peer(result) or 0) <= 1


def mean_of(ratios: Iterable[float | None]) -> float | None:
    known = [value for value in ratios if value]
    return geometric_mean(known) if known else None


def families_of(rows: dict[str, Result]) -> dict[str, Result]:
    members: dict[str, list[Result]] = {}
    for result in rows.values():
        members.setdefault(result["family"], []).append(result)
    return {
        family: {
            "rows": len(results),
            "over_floor": mean_of(map(over_floor, results)),
            "over_peer": mean_of(map(over_peer, results)),
            "losses": sum(map(loses, results)),
            "misses": sum(map(misses, results)),
            "lacks_peer": any(map(lacks_peer, results)),
        }
        for family, results in members.items()
    }


def figure(value: float | None, digits: int = 0) -> str:
    """With a digit more if it would have only one."""
    return "" if value is None else f"{value:.{digits or int(0 < value < 9.95)}f}"


def aligned(lines: list[list[str]]) -> str:
    """The first and the last column go to the left."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), last]).rstrip()
        for first, *rest, last in lines
    )


def cells_of(name: str, result: Result, peers: list[str], own: Result | None = None) -> list[str]:
    """`own` is the row, if this is one of its guises."""
    remarks = [f"FAILED: {result['failure']}"] if "failure" in result else []
    remarks += ["MISS"] * misses(result) + result.get("notes", [])
    if own and (worse := ratio(over_floor(result), over_floor(own))):
        remarks.append(f"{worse:.2f} times the row's {figure(over_floor(own), 2)} over its floor")
    return [
        name,
        figure(result.get("us")),
        figure(result.get("floor_us")),
        figure(over_floor(result), 2),
        figure(result.get("target_us")),
        *(figure(result.get("peers", {}).get(peer)) for peer in peers),
        figure(over_peer(result), 2),
        str(result.get("launches", "")),
        figure(result["workspace_bytes"] / 1e6 if "workspace_bytes" in result else None),
        figure(result.get("compile_seconds")),
        f"{result['error']:.0e}" if "error" in result else "",
        "; ".join(remarks) or result.get("plan", "")[:60],
    ]


def table(rows: dict[str, Result]) -> str:
    peers = list(dict.fromkeys(peer for row in rows.values() for peer in row.get("peers", {})))
    lines = [["row", "us", "floor", "/floor", "target", *peers, "/peer"]]
    lines[0] += ["launches", "space MB", "compile s", "error", "plan, or remarks"]
    for name, result in rows.items():
        lines.append(cells_of(name, result, peers))
        for guise, other in result.get("guises", {}).items():
            lines.append(cells_of(f"  {guise}", other, peers, result))

    means = [["family", "rows", "/floor", "/peer", "lose", "miss", ""]]
    for family, figures in families_of(rows).items():
        ratios = (figure(figures[key], 2) for key in ("over_floor", "over_peer"))
        counts = (str(figures[key]) for key in ("losses", "misses"))
        means.append([family, str(figures["rows"]), *ratios, *counts, ""])
    return f"{aligned(lines)}\n\n{aligned(means)}"
