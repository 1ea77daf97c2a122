"""The view on a terminal."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from functools import cache

from rich.console import COLOR_SYSTEMS, Console
from rich.control import Control
from rich.segment import ControlType
from rich.style import Style

from live_aib.events import Event, SessionStart, Stats
from live_aib.room.status import Status
from live_aib.room.view.board import Board
from live_aib.room.view.drawing import Line, draw_live, draw_summary
from live_aib.room.view.output import Output
from live_aib.room.view.plain import ending
from live_aib.room.view.text import printable

_SHORTEST_FRAME, _LONGEST_FRAME = 0.25, 1.0  # seconds: when events come, and in a silent room
_NOTICE_SECONDS = 20
_CLEAR_LINE = str(Control((ControlType.ERASE_IN_LINE, 2)))


class ScreenView:
    """Draws on the alternate screen, and only the lines that changed."""

    def __init__(self, status: Status, console: Console, output: Output) -> None:
        self.status, self._console, self._output = status, console, output
        self._board = Board()
        self._notices: deque[tuple[float, str]] = deque(maxlen=20)
        self._changed = asyncio.Event()
        self._shown: list[Line] = []
        self._size = (0, 0)

    def take(self, event: Event) -> None:
        if isinstance(event, SessionStart) and self._board.timeline.speakers:
            self.tell("A new session has begun")
        self._board.apply(event)
        if not isinstance(event, Stats):
            self._changed.set()

    def tell(self, notice: str) -> None:
        self._notices.append((time.monotonic(), notice))
        self._changed.set()

    async def run(self) -> None:
        """Until cancelled. The whole meeting and the notices are left in the terminal."""
        self._output.write(f"{Control.alt_screen(True)}{Control.show_cursor(False)}")
        try:
            while True:
                self._changed.clear()
                if not self._output.stalled:
                    self._draw()
                await asyncio.sleep(_SHORTEST_FRAME)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LONGEST_FRAME - _SHORTEST_FRAME):
                        await self._changed.wait()
        finally:
            self._output.write(f"{Control.alt_screen(False)}{Control.show_cursor(True)}{self._farewell()}")

    def _draw(self) -> None:
        size = self._console.size
        text = ""
        if size != self._size:
            self._size, self._shown, text = size, [[]] * size.height, str(Control.clear())
        fresh = [notice for since, notice in self._notices if time.monotonic() - since < _NOTICE_SECONDS]
        lines = draw_live(self._board, self.status, fresh[-2:], *size)
        for row, (line, shown) in enumerate(zip(lines, self._shown, strict=True)):
            if line != shown:
                text += f"{_move_to(row)}{_CLEAR_LINE}{self._render(line)}"
        self._shown = lines
        if text:
            self._output.write(text)

    def _farewell(self) -> str:
        timeline = self._board.timeline
        lines = [printable(notice) for _, notice in self._notices]
        lines += map(self._render, draw_summary(self._board, self._console.width))
        if timeline.finished:
            lines.append(printable(ending(timeline, self.status)))
        return "".join(line + "\n" for line in lines)

    def _render(self, line: Line) -> str:
        colours = None if self._console.no_color else COLOR_SYSTEMS.get(self._console.color_system or "")
        return "".join([Style.parse(style).render(text, color_system=colours) for text, style in line])


@cache
def _move_to(row: int) -> str:
    return str(Control.move_to(0, row))
