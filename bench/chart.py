#!/usr/bin/env python3
"""Draw an SVG of each program's ratio to its best peer, from the output of run.py --json."""

import argparse
import json
import math
import statistics
from html import escape
from pathlib import Path
from typing import Any

GROUPS = {"program": "Programs", "further": "Further programs", "fresh": "Fresh programs"}
PEERS = {"torch compile": "torch.compile", "torch": "PyTorch", "jax": "JAX", "cupy": "CuPy", "cub": "CUB"}

# Each has enough contrast on both white and near black, so the page may be either.
INK, GAIN, LOSS = "#767f8a", "#2f81d6", "#d9730d"
WIDTH, LEFT, RIGHT, PITCH, BAR = 760, 104, 590, 21, 13


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def best_peer(row: dict[str, Any]) -> str:
    label = min((peer for peer in row["peers"] if not peer["problem"]), key=lambda peer: peer["ms"])["label"]
    return next((name for start, name in PEERS.items() if label.startswith(start)), label)


class Chart:
    """Bars start from a ratio of 1 on a logarithmic scale, so that a loss looks as large as a like gain."""

    def __init__(self, ratios: list[float]) -> None:
        self.low, self.high = math.floor(math.log2(min(*ratios, 0.9))), math.ceil(math.log2(max(*ratios, 2)))
        self.parts: list[str] = []
        self.y = 22

    def x(self, ratio: float) -> float:
        return LEFT + (math.log2(ratio) - self.low) / (self.high - self.low) * (RIGHT - LEFT)

    def add_bar(self, row: dict[str, Any]) -> None:
        ratio, self.y = row["ratio"], self.y + PITCH
        start, end = sorted((self.x(1), self.x(ratio)))
        self.parts += [
            text(LEFT - 10, self.y, row["name"], 'text-anchor="end"'),
            f'<rect x="{start:.1f}" y="{self.y - BAR + 2}" width="{max(end - start, 1):.1f}" height="{BAR}" '
            f'rx="2" fill="{GAIN if ratio >= 1 else LOSS}"/>',
            text(end + 6, self.y, f"{ratio:.2f}", 'font-weight="600"'),
            text(WIDTH - 8, self.y, best_peer(row), 'text-anchor="end"'),
        ]

    def add_group(self, title: str, rows: list[dict[str, Any]]) -> None:
        mean = statistics.geometric_mean(row["ratio"] for row in rows)
        top = self.y = self.y + 34
        self.parts.append(text(8, top, f"{title}: geometric mean {mean:.2f}", 'font-weight="600"'))
        self.parts.append(text(WIDTH - 8, top, "best peer", 'text-anchor="end" font-weight="600"'))
        bottom = top + PITCH * len(rows) + 8
        for ratio in (2.0**power for power in range(self.low, self.high + 1)):
            opacity = 1 if ratio == 1 else 0.25
            self.parts.append(
                f'<path d="M{self.x(ratio):.1f} {top + 8}V{bottom}" stroke="{INK}" opacity="{opacity}"/>'
            )
            self.parts.append(
                text(self.x(ratio), bottom + 14, f"{ratio:g}\N{MULTIPLICATION SIGN}", 'text-anchor="middle"')
            )
        for row in sorted(rows, key=lambda row: -row["ratio"]):
            self.add_bar(row)
        self.y = bottom + 14

    def svg(self, title: str) -> str:
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {self.y + 10}" '
                f'width="{WIDTH}" role="img" font-family="sans-serif" font-size="13" fill="{INK}">',
                f"<title>{escape(title)}</title>",
                text(8, 22, title, 'font-size="16" font-weight="600"'),
                *self.parts,
                "</svg>\n",
            ]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, help="from run.py --json")
    parser.add_argument("chart", type=Path, help="the SVG to write")
    options = parser.parse_args()
    figures = json.loads(options.figures.read_text())
    rows = [row for row in figures["rows"] if row["group"] in GROUPS]
    if missing := [row["name"] for row in rows if not row["ratio"]]:
        parser.error(f"there is no ratio for {', '.join(missing)}")
    if not rows:
        parser.error(f"{options.figures} has no programs")
    chart = Chart([row["ratio"] for row in rows])
    for group, title in GROUPS.items():
        if members := [row for row in rows if row["group"] == group]:
            chart.add_group(title, members)
    device = figures["device"].split(",")[0]
    options.chart.write_text(chart.svg(f"arr's speed as a multiple of the best peer's ({device})"))


if __name__ == "__main__":
    main()
