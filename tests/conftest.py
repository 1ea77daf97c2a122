"""Fixtures that every area shares."""

import shutil
import signal
from collections.abc import Callable

import numpy as np
import pytest
import soundfile
from numpy.typing import NDArray

from live_aib import demo

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def demo_audio() -> NDArray[np.float32]:
    """The demo meeting at 16 kHz, (samples, 4). Read-only, since all tests share it."""
    audio, _ = soundfile.read(demo.MEETING, dtype="float32")
    audio.flags.writeable = False
    return audio


@pytest.fixture(scope="session")
def program() -> Callable[[str], str]:
    """`program("mosquitto")` gives a system program's path, or skips the test with its name."""

    def find(name: str) -> str:
        # Debian puts servers in sbin, which is not on an ordinary user's PATH.
        return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"needs the program {name}")

    return find
