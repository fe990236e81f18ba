"""Tables that can be pasted into the docs."""

from collections.abc import Iterable, Sequence

NOT_MEASURED = "-"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as soon as it is measured."""

    def print_row(cells: Iterable[object]) -> None:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)

    print(f"\n### {title}\n")
    print_row(header)
    print(f"|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print_row(row)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NOT_MEASURED
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f} ms"


def megabytes(size: float) -> str:
    return f"{size / 1e6:.{1 if size < 1e7 else 0}f}"


def ratio(numerator: float | None, denominator: float) -> str:
    if numerator is None or denominator <= 0:
        return NOT_MEASURED
    value = numerator / denominator
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}x"
