"""Short recordings cut from the demo, and the command run in this process."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest
import soundfile

from live_aib.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys) -> Callable[..., Result]:
    def run(*arguments: object) -> Result:
        return Result(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def clip(demo_audio) -> Callable[..., Path]:
    def write(path: Path, start: float = 0, seconds: float = 6, channel: int | slice = slice(None)) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            audio = demo_audio[int(start * 16_000) : int((start + seconds) * 16_000), channel]
            soundfile.write(file, audio, 16_000, format=path.suffix[1:])
        return path

    return write
