"""Choosing the view that suits standard output."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from rich.console import Console

from live_aib.room.status import Display, Status
from live_aib.room.view.output import Output
from live_aib.room.view.plain import PlainView
from live_aib.room.view.screen import ScreenView


@asynccontextmanager
async def open_view(status: Status) -> AsyncIterator[Display]:
    """A screen on a terminal that can draw one, and plain lines elsewhere."""
    console, output = Console(), Output()
    drawable = not (console.is_dumb_terminal or console.legacy_windows) and console.encoding.startswith("utf")
    try:
        if sys.stdout.isatty() and drawable:
            screen = ScreenView(status, console, output)
            drawing = asyncio.create_task(screen.run())
            try:
                yield screen
            finally:
                drawing.cancel()
                with suppress(asyncio.CancelledError):
                    await drawing
        else:
            yield PlainView(status, output.write)
    finally:
        output.close()


@contextmanager
def waiting_notice(text: str, after_seconds: float = 3.0) -> Iterator[None]:
    """Explain a wait on a terminal, if it turns out long."""
    timer = threading.Timer(after_seconds, print, [text], {"file": sys.stderr})
    if sys.stderr.isatty():
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
