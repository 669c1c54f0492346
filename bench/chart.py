#!/usr/bin/env python3
"""Draws the README's chart from the table that peers.py prints, which it reads on standard input.

Each operation has a bar for Sigmill's time, and one for the fastest peer's.
"""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure

# One row for each kind of operation, whoever wins it.
SHOWN = [
    "FIR, 33 taps",
    "FIR, 2,049 taps",
    "sosfiltfilt, 3 sections",
    "resampling by 160/147",
    "median reference",
    "each channel's median",
    "Welch, 1,024",
    "envelope, width 2,048",
    "FFT, 1,024",
    "384 x 384 channel matrix",
]
OURS, THEIRS, TEXT = "#1764ab", "#b4b9c0", "#30343a"
BAR = 0.38


def read_table(lines: Iterable[str]) -> dict[str, dict[str, str]]:
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line[:1] == "|"]
    return {row[0]: dict(zip(rows[0], row, strict=True)) for row in rows[2:]}


def draw(rows: dict[str, dict[str, str]], title: str) -> Figure:
    peers = [row["best peer"].split()[0] for row in rows.values()]
    our_cells = [row["Sigmill"] for row in rows.values()]
    their_cells = [row[peer] for row, peer in zip(rows.values(), peers, strict=True)]
    ours, theirs = ([float(cell) for cell in cells] for cells in (our_cells, their_cells))
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    places = range(len(rows))
    bars = axes.barh([y - BAR / 2 for y in places], ours, BAR, color=OURS, label="Sigmill")
    axes.bar_label(bars, our_cells, padding=3, size=8, color=OURS)
    bars = axes.barh([y + BAR / 2 for y in places], theirs, BAR, color=THEIRS, label="fastest peer")
    labels = [f"{cell}  {peer}" for cell, peer in zip(their_cells, peers, strict=True)]
    axes.bar_label(bars, labels, padding=3, size=8, color=TEXT)
    axes.set_yticks(places, rows)
    axes.set(xlabel="milliseconds; shorter is faster", ylim=(len(rows) - 0.5, -0.5))
    axes.margins(x=0.25)
    axes.set_title(title, loc="left", size=11)
    axes.tick_params(left=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("picture", type=Path, help="a .png or .svg to write")
    parser.add_argument("title", help="the machine and the workload")
    arguments = parser.parse_args()
    table = read_table(sys.stdin)
    for label in SHOWN:
        if not table.get(label, {}).get("best peer"):
            sys.exit(f"the table has no row '{label}' with a peer; give all of peers.py's output")
    draw({label: table[label] for label in SHOWN}, arguments.title).savefig(
        arguments.picture, dpi=130
    )


if __name__ == "__main__":
    main()
