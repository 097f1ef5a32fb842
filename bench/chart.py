"""Draws the results of race.py as an SVG chart, on standard output.

python chart.py RESULTS.json ...
"""

import json
import math
import sys
from pathlib import Path

LEFT, RIGHT, TOP, ROW = 110, 690, 46, 24
TICKS = (0.25, 0.5, 1, 2, 4, 8)
COLOURS = {"fast": "#1f6fb2", "exact": "#e08a1e"}


def across(ratio: float) -> float:
    share = math.log(min(max(ratio, TICKS[0]), TICKS[-1]) / TICKS[0], TICKS[-1] / TICKS[0])
    return round(LEFT + share * (RIGHT - LEFT), 1)


def main() -> int:
    rows = {name: row for path in sys.argv[1:] for name, row in json.loads(Path(path).read_text())["rows"].items()}
    bottom = TOP + ROW * len(rows)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{bottom + 26}" font-family="sans-serif"')
    print(' font-size="12"><rect width="100%" height="100%" fill="white"/>')
    keys = " and ".join(f'<tspan fill="{colour}" font-weight="bold">{mode}</tspan>' for mode, colour in COLOURS.items())
    print(f'<text x="{LEFT}" y="24">The best peer\'s time over xetal\'s, in {keys} math. Right of 1 is a win.</text>')
    for tick in TICKS:
        print(f'<path d="M{across(tick)} {TOP - 6}V{bottom}" stroke="{"black" if tick == 1 else "#ddd"}"/>')
        print(f'<text x="{across(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}</text>')
    for number, (name, row) in enumerate(rows.items()):
        top = TOP + ROW * number
        print(f'<text x="{LEFT - 8}" y="{top + 12}" text-anchor="end">{name}</text>')
        for bar, (mode, colour) in enumerate(COLOURS.items()):
            end = across(row["peer"] / row[mode])
            print(f'<path d="M{across(1)} {top + 4 + 8 * bar}H{end}" stroke="{colour}" stroke-width="7"/>')
    print("</svg>")
    return 0


if __name__ == "__main__":
    sys.exit(main())
