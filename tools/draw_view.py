"""Draw the terminal view of the demo meeting to docs/view.svg: python -m tools.draw_view"""

import argparse
import asyncio
import tempfile
from html import escape
from pathlib import Path

from rich.cells import cell_len
from rich.style import Style

from live_aib import demo
from live_aib.audio.replay import Replay
from live_aib.engine.diarizer import warm_up
from live_aib.events import Event
from live_aib.room.loop import Room
from live_aib.room.mqtt.embedded import embedded_broker
from live_aib.room.mqtt.publisher import Publisher
from live_aib.room.status import Status
from live_aib.room.view.board import Board
from live_aib.room.view.drawing import Line, draw_live
from live_aib.settings.config import load_config

COLUMNS, ROWS = 84, 15
CELL_WIDTH, CELL_HEIGHT, MARGIN = 10, 21, 16
BACKGROUND, FOREGROUND = "#15181e", "#d8dee9"
HALVES = {"█": (0.0, 1.0), "▌": (0.0, 0.5), "▐": (0.5, 0.5)}  # offset and width in cells


class Camera:
    """A display that keeps the last frame in which somebody speaks."""

    def __init__(self) -> None:
        self.status, self.frame = Status("demo"), list[Line]()
        self._board = Board()

    def take(self, event: Event) -> None:
        self._board.apply(event)
        if self._board.timeline.speaking and (self.status.progress or 0) < 0.95:
            self.status.folder = None  # a temporary one
            self.frame = draw_live(self._board, self.status, [], COLUMNS, ROWS)

    def tell(self, notice: str) -> None:
        print(notice)


async def film(out: Path) -> list[Line]:
    config, camera = load_config(), Camera()
    warm_up(config.engine)
    async with Replay([demo.MEETING], config.input, speed=4) as source, embedded_broker(1) as broker:
        source.geometry = demo.GEOMETRY
        room = Room(source, config, camera, out)
        async with Publisher(broker, camera, room.submit, 1, asyncio.Event()) as publisher:
            room.followers.append(publisher)
            await room.run()
    return camera.frame


def svg(lines: list[Line]) -> str:
    """Each character has its own place and blocks are rectangles, so the picture needs no particular font."""
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-size="16"'
        ' font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace">',
        "<title>The terminal view of the synthetic demo meeting</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
    ]
    for row, line in enumerate(lines):
        column = 0
        for text, style in line:
            parts += shapes(text, Style.parse(style), column, row)
            column += cell_len(text)
    return "\n".join([*parts, "</svg>\n"])


def shapes(text: str, style: Style, column: int, row: int) -> list[str]:
    colour = style.color.get_truecolor().hex if style.color else FOREGROUND
    top = MARGIN + row * CELL_HEIGHT
    spans = [(index + HALVES[c][0], HALVES[c][1]) for index, c in enumerate(text) if c in HALVES]
    parts = [
        f'<rect x="{MARGIN + (column + offset) * CELL_WIDTH:g}" y="{top}" width="{cells * CELL_WIDTH:g}"'
        f' height="{CELL_HEIGHT}" fill="{colour}" shape-rendering="crispEdges"/>'
        for offset, cells in ([(0.0, float(len(text)))] if style.reverse else spans)
    ]
    if letters := {column + index: c for index, c in enumerate(text) if c not in HALVES and c != " "}:
        places = " ".join(str(MARGIN + place * CELL_WIDTH) for place in letters)
        paint = f'fill="{BACKGROUND if style.reverse else colour}"' + ' font-weight="bold"' * bool(style.bold)
        parts.append(f'<text x="{places}" y="{top + 16}" {paint}>{escape("".join(letters.values()))}</text>')
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "docs" / "view.svg")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.out.write_bytes(svg(asyncio.run(film(Path(folder)))).encode())


if __name__ == "__main__":
    main()
