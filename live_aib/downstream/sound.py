"""A session's recording: finding it, and cutting a piece of it to listen to."""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soxr

from live_aib.audio.files import Recording
from live_aib.audio.source import Block
from live_aib.errors import LiveAibError
from live_aib.events import SessionStart

MAX_CLIP_SECONDS = 30


def audio_paths(folder: Path, start: SessionStart | None) -> list[Path]:
    """Where the session says that its recording is."""
    return [folder / path for path in start.audio] if start else []


def has_audio(folder: Path, start: SessionStart | None) -> bool:
    paths = audio_paths(folder, start)
    return bool(paths) and all(path.is_file() for path in paths)


def open_recording(folder: Path, start: SessionStart | None) -> Recording:
    """The channels that the session heard."""
    if not start or not start.audio:
        raise LiveAibError(f"{folder} has no audio: only sessions made from files or with --record do")
    paths = audio_paths(folder, start)
    for path in paths:
        if not path.is_file():
            raise LiveAibError(f"the session's recording {path} is gone; put it, or a link to it, back there")
    return Recording(paths, ",".join(map(str, start.audio_channels)) or "auto")


def resampled(recording: Recording, rate: int) -> Iterator[Block]:
    """The recording's blocks at `rate`."""
    resampler = soxr.ResampleStream(recording.rate, rate, recording.channels)
    for block in recording.blocks():
        yield resampler.resample_chunk(block)
    yield resampler.resample_chunk(np.zeros((0, recording.channels), np.float32), last=True)


def clip(recording: Recording, start: float, end: float) -> bytes:
    """A mono WAV of floats, which keep a very quiet array's detail for the page to amplify."""
    wanted = round((end - start) * recording.rate)
    samples = np.zeros((wanted, recording.channels), np.float32)
    filled = 0
    for block in recording.blocks(start):
        count = min(len(block), wanted - filled)
        samples[filled : filled + count] = block[:count] - block[:count].mean(axis=0)
        filled += count
        if filled == wanted:
            break
    # A mix of distant or inverted microphones cancels, and the one of middling level is neither dead nor buzzing.
    levels = samples.std(axis=0)
    heard = [channel for channel in levels.argsort() if levels[channel] > 0] or [0]
    mono = samples[:, heard[len(heard) // 2]]
    return wav_header(wanted, recording.rate, floats=True) + mono.astype("<f4").tobytes()


def wav_header(samples: int, rate: int, *, floats: bool = False) -> bytes:
    """The start of a mono WAV file of 16-bit integers or 32-bit floats."""
    encoding, width = (3, 4) if floats else (1, 2)
    layout = struct.pack("<4sIHHIIHH", b"fmt ", 16, encoding, 1, rate, rate * width, width, 8 * width)
    size = samples * width
    return struct.pack("<4sI4s", b"RIFF", 36 + size, b"WAVE") + layout + struct.pack("<4sI", b"data", size)
