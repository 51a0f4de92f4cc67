"""What was measured, and how it is printed."""

import statistics
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Scale:
    shrink: int = 1
    odd: bool = False


@dataclass
class Timing:
    label: str
    ms: float | None = None
    first_ms: float | None = None  # the first call, compiling included
    problem: str | None = None  # with one, the time does not count
    refused: bool = False  # the problem is that the system does not accept the program


@dataclass
class Row:
    name: str
    group: str
    peers: list[Timing] = field(default_factory=list)
    arr: Timing | None = None

    def best(self) -> Timing | None:
        return min((t for t in self.peers if not t.problem), key=lambda t: t.ms or 0, default=None)

    def ratio(self) -> float | None:
        """How many times as fast as the best peer arr is."""
        best = self.best()
        return (
            best.ms / self.arr.ms
            if best and best.ms and self.arr and self.arr.ms and not self.arr.problem
            else None
        )


HEADING = f"{'workload':14}{'arr ms':>10}{'first ms':>10}   {'best peer':24}{'ms':>10}{'ratio':>8}"


def cell(value: float | None, width: int, decimals: int) -> str:
    return f"{'-':>{width}}" if value is None else f"{value:{width}.{decimals}f}"


def peer_line(peer: Timing) -> str:
    return f"{'':37}{peer.label:24}{cell(peer.ms, 10, 3)}   {peer.problem or f'first {peer.first_ms:.0f}'}"


def row_lines(row: Row, all_peers: bool) -> str:
    """The row, then any peer that had a problem."""
    arr, best = row.arr or Timing("arr"), row.best() or Timing("-")
    line = f"{row.name:14}{cell(arr.ms, 10, 3)}{cell(arr.first_ms, 10, 0)}   {best.label:24}"
    line += f"{cell(best.ms, 10, 3)}{cell(row.ratio(), 8, 2)}   {arr.problem or ''}".rstrip()
    return "\n".join([line, *(peer_line(peer) for peer in row.peers if all_peers or peer.problem)])


def mean_lines(rows: list[Row]) -> list[str]:
    lines = []
    for group in dict.fromkeys(row.group for row in rows):
        members = [row.ratio() for row in rows if row.group == group]
        if ratios := [ratio for ratio in members if ratio]:
            mean = statistics.geometric_mean(ratios)
            lines.append(f"{group}: geometric mean {mean:.2f} over {len(ratios)} of {len(members)} workloads")
    return lines
