"""What a view shows besides the events."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from live_aib.audio.source import Block
from live_aib.events import Event


@dataclass
class Status:
    """The loop and the MQTT client write here, and the view reads it whenever it draws."""

    room: str
    folder: Path | None = None
    seconds: float = 0.0  # of this session
    progress: float | None = None  # the share of a recording that has been played
    block: Block | None = None  # the latest audio, for the level meters
    lag: float = 0.0
    paused: bool = False
    offline: bool = False  # the watched room is not there
    broker: str = ""  # its address, never with a password
    broker_fault: str = ""  # empty while connected


class Display(Protocol):
    """Neither method may wait for anything."""

    status: Status

    def take(self, event: Event) -> None: ...

    def tell(self, notice: str) -> None: ...
