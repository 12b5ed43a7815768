"""Markdown tables for the model card."""

from collections.abc import Iterable, Sequence


def markdown(header: Sequence[str], rows: Iterable[Sequence[str | int | float]]) -> str:
    """Formats a table. A float is a share, and prints as a percentage."""
    lines = [header, ["---"] * len(header), *([_cell(value) for value in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(value: str | int | float) -> str:
    if isinstance(value, float):
        return f"{value:.2%}" if 0 < value < 0.01 else f"{value:.1%}"
    return f"{value:,}" if isinstance(value, int) else value
