"""Results as an SVG bar chart: speed relative to gocryptfs, on a logarithmic axis."""

import math
from collections.abc import Iterator
from html import escape

from bench_fs.contenders import BASELINE
from bench_fs.results import Results
from bench_fs.workloads import WORKLOADS

# Colours from Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {"xoofff": "#0072b2", "adiantum": "#e69f00", "gocryptfs-xchacha": "#999999"}
WIDTH, LEFT, RIGHT, TOP = 820, 270, 30, 80
BAR, GAP = 12, 12


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 13) -> str:
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}">'
        f"{escape(words)}</text>"
    )


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'
    )


class Chart:
    def __init__(self, results: Results, contenders: list[str]) -> None:
        self.names = [name for name in COLOURS if name in contenders]
        self.ratios = {
            workload: [results.speedup(workload, name, BASELINE) for name in self.names]
            for workload in results.samples
        }
        # The margins of 1.4 leave room for the figure at the end of the longest bar.
        every = [1.0, *(ratio for row in self.ratios.values() for ratio in row)]
        self.low = math.floor(math.log2(min(every) / 1.4))
        self.high = math.ceil(math.log2(max(every) * 1.4))
        self.row_height = BAR * len(self.names) + GAP
        self.bottom = TOP + self.row_height * len(self.ratios)

    def x(self, ratio: float) -> float:
        share = (math.log2(ratio) - self.low) / (self.high - self.low)
        return LEFT + share * (WIDTH - LEFT - RIGHT)

    def legend(self) -> Iterator[str]:
        yield text(WIDTH / 2, 28, "Times as fast as gocryptfs with AES-GCM", "middle", 17)
        for index, name in enumerate(self.names):
            left = LEFT + 120 * index
            yield box(left, 46, BAR, BAR, COLOURS[name])
            yield text(left + BAR + 6, 57, name)

    def axis(self) -> Iterator[str]:
        for power in range(self.low, self.high + 1):
            x = self.x(2**power)
            yield box(x - 0.5, TOP - GAP, 1, self.bottom - TOP + GAP, "#ddd" if power else "#000")
            yield text(x, self.bottom + 18, f"{2**power:g}×", "middle")

    def bars(self) -> Iterator[str]:
        origin = self.x(1)
        for row, (workload, ratios) in enumerate(self.ratios.items()):
            y = TOP + row * self.row_height
            yield text(LEFT - 12, y + BAR * len(ratios) / 2 + 4, WORKLOADS[workload].title, "end")
            for name, ratio in zip(self.names, ratios, strict=True):
                end = self.x(ratio)
                yield box(min(origin, end), y, abs(end - origin), BAR - 1, COLOURS[name])
                beside, anchor = (end + 4, "start") if ratio >= 1 else (end - 4, "end")
                yield text(beside, y + BAR - 2, f"{ratio:.2f}", anchor, 10)
                y += BAR

    def svg(self) -> str:
        height = self.bottom + 32
        opening = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif">'
        )
        background = box(0, 0, WIDTH, height, "#fff")
        parts = [opening, background, *self.legend(), *self.axis(), *self.bars(), "</svg>"]
        return "\n".join(parts) + "\n"
