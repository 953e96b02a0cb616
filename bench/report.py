"""The figures as Markdown tables and as a chart."""

import re
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.cases import PEERS
from bench.machine import Machine
from bench.measure import EARLY_STEPS, OURS, PLAIN, Row, Startup
from bench.peers import versions


def table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    rule = ["---"] + ["---:"] * (len(header) - 1)
    return "".join("| " + " | ".join(line) + " |\n" for line in [header, rule, *lines])


def figure(number: float | None) -> str:
    """To three significant digits."""
    if number is None:
        return ""
    return f"{float(f'{number:.3g}'):,.0f}" if number >= 99.5 else f"{number:#.3g}"


def ratio(number: float | None) -> str:
    return f"{figure(number)}x" if number else ""


def over_plain(row: Row) -> float | None:
    return row.times[PLAIN] / row.times[OURS] if PLAIN in row.times else None


def verdict(row: Row) -> str:
    target = row.case.target
    reached = row.speed_up() if row.case.weight_type == "f32" else over_plain(row)
    if target is None or reached is None:
        return ""
    return f"{target:g}x, " + ("met" if reached >= target else "**missed**")


def distance(row: Row, machine: Machine) -> str:
    if not row.case.work:
        return ""
    name, least = machine.limit(row.case.work, row.case.threads)
    return f"{least / row.times[OURS]:.0%} of {name}"


def listed(row: Row, errors: dict[str, float]) -> str:
    names = [name for name in (OURS, *PEERS) if name in row.early_errors and name in row.times]
    return "; ".join(f"{errors[name]:.1e}" for name in names)


def time_of(name: str) -> Callable[[Row], str]:
    return lambda row: "fails" if name in row.excuses else figure(row.times.get(name))


def suite_table(rows: Sequence[Row], machine: Machine) -> str:
    """Columns that would be empty are left out."""
    columns: dict[str, Callable[[Row], str]] = {
        "Case": lambda row: row.case.name,
        **{name: time_of(name) for name in (OURS, *PEERS)},
        "Over the best peer": lambda row: ratio(row.speed_up()),
        "Over plain rnnc": lambda row: ratio(over_plain(row)),
        "Target": verdict,
        "Limit": lambda row: distance(row, machine),
        f"Error of each, first {EARLY_STEPS} steps": lambda row: listed(row, row.early_errors),
        "All steps": lambda row: listed(row, row.errors),
    }
    used = {title: cell for title, cell in columns.items() if any(map(cell, rows))}
    text = table(list(used), [[cell(row) for cell in used.values()] for row in rows])
    if speed_ups := [speed_up for row in rows if (speed_up := row.speed_up())]:
        text += (
            f"\nGeometric mean over the best peer: {ratio(statistics.geometric_mean(speed_ups))}.\n"
        )
    for row in rows:
        for name, excuse in row.excuses.items():
            text += f"\n{name} fails on {row.case.name}: `{excuse}`\n"
    return text


def machine_text(machine: Machine) -> str:
    peers = ", ".join(f"{name} {version}" for name, version in versions().items())
    names = [
        level.name + (f", {level.capacity / 1024:,.0f} KB" if level.name != "memory" else "")
        for level in machine.levels
    ]
    rates = [f"{level.bandwidth:.0f} GB/s" for level in machine.levels]
    limits = table(["FMA peak", *names], [[f"{machine.peak:.0f} GFLOP/s", *rates]])
    return f"{machine.name}; {peers}. The limits of one core:\n\n{limits}"


def startup_table(rows: Sequence[Startup]) -> str:
    header = ["Case", "Compile, ms", "JIT and one call, ms", "Load, ms", "Library less weights, KB"]
    figures = [(r.compile_ms, r.jit_ms, r.load_ms, r.code_bytes / 1024) for r in rows]
    return table(header, [[row.case.name, *map(figure, four)] for row, four in zip(rows, figures)])


def draw_chart(rows: Sequence[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    rows = [row for row in reversed(rows) if row.speed_up()]
    chart = Figure(figsize=(8, 1.2 + 0.27 * len(rows)), layout="constrained")
    axes = chart.subplots()
    names = [row.case.name for row in rows]
    speed_ups = [row.speed_up() or 1 for row in rows]
    bars = axes.barh(names, [speed_up - 1 for speed_up in speed_ups], left=1, color="#8fb8de")
    axes.bar_label(bars, [ratio(speed_up) for speed_up in speed_ups], padding=6, fontsize=8)
    aims = [(row.case.target, row.case.name) for row in rows if row.case.target]
    if aims:
        axes.scatter(*zip(*aims), marker="|", color="#b03a2e", label="target", zorder=3)
        axes.legend(loc="lower right")
    axes.set(xscale="log", xlabel="speed-up over the fastest peer")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.margins(x=0.1, y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    chart.savefig(path, dpi=110)


def publish(text: str, page: Path) -> None:
    """Replaces what stands between the page's two markers."""
    between = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)
    page.write_text(between.sub(lambda _: text, page.read_text()))
