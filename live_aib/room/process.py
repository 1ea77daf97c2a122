"""The event loop of a command, and the signals that end it."""

import asyncio
import signal
from collections.abc import Callable, Coroutine
from types import FrameType
from typing import Any


class Stopper:
    """Until `gently` is called there is nothing to lose, and a signal interrupts. After it, the first signal asks the
    work to end, and a second sets `hurried`: the session is still finished, but no broker is waited for.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.hurried = asyncio.Event()
        self._loop = loop
        self._action: Callable[[], object] | None = None

    def gently(self, stop: Callable[[], object]) -> None:
        self._action = stop

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._action is None:
            raise KeyboardInterrupt
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._action)
        self._action = self.hurried.set


def run_until_stopped(work: Callable[[Stopper], Coroutine[Any, Any, None]]) -> None:
    # Windows' default loop cannot watch a socket for aiomqtt. Elsewhere this one is the default.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        stopper = Stopper(runner.get_loop())
        handlers = {number: signal.signal(number, stopper.on_signal) for number in _ending_signals()}
        try:
            runner.run(work(stopper))
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)


def _ending_signals() -> list[signal.Signals]:
    """A terminal that closes ends the meeting too, except under nohup."""
    hangs_up = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hangs_up else [])]
