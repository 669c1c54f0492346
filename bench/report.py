"""The benchmarks' figures and tables, as the manual shows them."""

import math
from collections.abc import Sequence


def milliseconds(seconds: float) -> str:
    """With three digits or more."""
    return f"{1000 * seconds:.{max(-1 - math.floor(math.log10(seconds)), 1)}f}"


def print_rows(rows: Sequence[Sequence[str]], ends_in_text: bool = False) -> None:
    """A Markdown table under the first row. Its first column is text, and the others numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = "<" + ">" * (len(widths) - 2) + ("<" if ends_in_text else ">")
    rule = [f"{':':{'->' if s == '>' else '-<'}{w}}" for s, w in zip(sides, widths, strict=True)]
    for row in (rows[0], rule, *rows[1:]):
        cells = (f"{c:{s}{w}}" for c, s, w in zip(row, sides, widths, strict=True))
        print("|", " | ".join(cells), "|")
