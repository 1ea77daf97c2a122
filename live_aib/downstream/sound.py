"""From a recording's blocks to WAV files: resampling, cutting and the header."""

import struct
from collections.abc import Iterator

import numpy as np
import soxr

from live_aib.audio.files import Recording
from live_aib.audio.source import Block

MAX_CLIP_SECONDS = 30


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
