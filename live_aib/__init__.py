"""Who speaks when, while the meeting goes on."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from live_aib.api import Timeline, diarize, listen, replay
    from live_aib.engine.diarizer import Diarizer
    from live_aib.errors import LiveAibError
    from live_aib.events import Channel, Event, Gap, Merge, Retract, SessionEnd, SessionStart, Speaker, Stats, Turn

__all__ = [
    "Channel",
    "Diarizer",
    "Event",
    "Gap",
    "LiveAibError",
    "Merge",
    "Retract",
    "SessionEnd",
    "SessionStart",
    "Speaker",
    "Stats",
    "Timeline",
    "Turn",
    "diarize",
    "listen",
    "replay",
]

_HOMES = {
    "Diarizer": "engine.diarizer",
    "LiveAibError": "errors",
    **dict.fromkeys(("Timeline", "diarize", "listen", "replay"), "api"),
}

if not TYPE_CHECKING:  # hidden from type checkers, which would otherwise accept any misspelt name

    def __getattr__(name):
        """Import on first use, so that `import live_aib` and `--help` do not wait for numpy and numba."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'events')}"), name)

    def __dir__():
        return [*globals(), *__all__]
