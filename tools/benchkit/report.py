"""A package's results as a Markdown table, a JSON file and a plot of the ratios."""

import json
from dataclasses import asdict
from pathlib import Path

from benchkit.rows import Row
from benchkit.setting import describe_machine


def _figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _cells(row: Row) -> dict[str, str]:
    return {
        "Case": row.case,
        "Unit": row.unit,
        "Ours": _figure(row.ours),
        "Beside": row.peer,
        "Theirs": _figure(row.theirs),
        "Ratio": "" if row.ratio is None else f"{row.ratio:,.{0 if row.ratio >= 100 else 2}f}x",
        "Peak MB": " / ".join(f"{peak:,.0f}" for peak in (row.peak_mb, row.peer_peak_mb) if peak is not None),
        "Target": row.target,
        "Note": row.note,
    }


def table(rows: list[Row]) -> str:
    """A Markdown table, without the columns that no row fills."""
    if not rows:
        return "Nothing was measured."
    cells = [_cells(row) for row in rows]
    names = [name for name in cells[0] if any(line[name] for line in cells)]
    lines = [names, ["---"] * len(names), *([line[name] for name in names] for line in cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write_report(folder: Path, sections: dict[str, list[Row]]) -> None:
    """Write results.json, results.md and results.png. Sections that did not run keep their last rows."""
    path = folder / "results.json"
    earlier = json.loads(path.read_text())["sections"] if path.exists() else {}
    sections = {name: [Row(**row) for row in rows] for name, rows in earlier.items()} | sections
    as_json = {name: [asdict(row) for row in rows] for name, rows in sections.items()}
    path.write_text(json.dumps({"machine": describe_machine(), "sections": as_json}, indent=1, default=float))
    tables = "".join(f"\n## {name}\n\n{table(rows)}\n" for name, rows in sections.items())
    (folder / "results.md").write_text(f"{describe_machine()}, one thread.\n{tables}")
    _plot_ratios(folder / "results.png", [row for rows in sections.values() for row in rows])


def _plot_ratios(path: Path, rows: list[Row]) -> None:
    from matplotlib.figure import Figure

    bars = [
        (f"{row.case} ({row.unit}; {row.peer})", row.ratio) for row in rows if row.ratio and row.ratio > 0
    ]
    figure = Figure(figsize=(7, 1 + 0.25 * len(bars)))
    axes = figure.subplots()
    for position, (_, ratio) in enumerate(bars):
        axes.barh(position, ratio - 1, left=1, color="tab:blue" if ratio >= 1 else "tab:red")
    axes.set_yticks(range(len(bars)), [label for label, _ in bars], fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="times better than the peer or baseline", ylim=(len(bars), -1))
    figure.savefig(path, dpi=110, bbox_inches="tight")
