"""Finding a folder for a new session, and loading one."""

import itertools
import time
from pathlib import Path

from live_aib.errors import LiveAibError
from live_aib.session.log import read_events
from live_aib.timeline import Timeline


def load_timeline(folder: Path | str) -> Timeline:
    """The session as far as it is written, whether it is running, finished or was cut short."""
    return Timeline(read_events(folder))


def new_folder(parent: Path) -> Path:
    """Create a folder in `parent` that is named after the local time and that nobody else has."""
    stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
    names = itertools.chain([stamp], (f"{stamp}_{number}" for number in itertools.count(2)))
    try:
        parent.mkdir(parents=True, exist_ok=True)
        while True:
            folder = parent / next(names)
            try:
                folder.mkdir()
            except FileExistsError:
                continue
            return folder
    except OSError as error:
        raise LiveAibError(f"cannot create a folder in {parent}: {error.strerror}; choose another with --out") from None
