"""The engine through Python on other shapes of input, and each method through `diarize`."""

import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

from tools.speed.process import command_cost
from tools.tables import print_header, print_row

RATE = 16_000
_EXCERPT = 120 * RATE


def inputs(meeting: Path, scratch: Path) -> None:
    from live_aib.engine.diarizer import EngineSettings, warm_up

    warm_up(EngineSettings())
    whole = soundfile.read(meeting, dtype="float32")[0]
    audio = whole[:_EXCERPT]
    print_header("`Diarizer.push`", "CPU")
    for channels in (1, 2, 4, 8, 16, 32):
        print_row(f"{channels} channels", _push_cost(_with_channels(audio, channels)))
    print_row("blocks of 10 ms", _push_cost(audio, block_seconds=0.01))
    print_row("48 kHz", _push_cost(soxr.resample(audio, RATE, 48_000), 48_000))
    for latency in (0.4, 2, 6):
        print_row(f"latency {latency} s", _push_cost(audio, latency=latency))
    print_row("both `extra_streams`", _push_cost(audio, extra_streams=("modulation", "fdlp")))
    print_row("the whole meeting in blocks of 0.5 s", _push_cost(whole))
    print_row("the whole meeting in one block", _push_cost(whole, block_seconds=len(whole) / RATE))


def methods(meeting: Path, scratch: Path) -> None:
    print_header("`diarize --method`", "the meeting", "three times as long")
    audio, longer = soundfile.read(meeting, dtype="int16")[0], scratch / "longer.flac"
    with soundfile.SoundFile(longer, "w", RATE, audio.shape[1], compression_level=0) as file:
        for _ in range(3):
            file.write(audio)
    del audio
    for method in ("live", "aib", "multistream", "hmm-gmm"):
        costs = (
            command_cost("diarize", path, "--method", method, "--out", scratch / method) for path in (meeting, longer)
        )
        print_row(f"`{method}`", *costs)


def _with_channels(audio: np.ndarray, channels: int) -> np.ndarray:
    """Further microphones are later and noisier copies, or the engine would leave them out as duplicates."""
    rng = np.random.default_rng(0)
    copies = [np.roll(audio, 3 * shift, axis=0) for shift in range(-(-channels // audio.shape[1]))]
    noise = rng.standard_normal((len(audio), channels), np.float32) * np.float32(0.03 * audio.std())
    return np.hstack(copies)[:, :channels] + noise


def _push_cost(audio: np.ndarray, rate: int = RATE, block_seconds: float = 0.5, **settings: object) -> str:
    from live_aib import Diarizer

    diarizer, size, began = Diarizer(audio.shape[1], rate, **settings), round(block_seconds * rate), time.process_time()
    for first in range(0, len(audio), size):
        diarizer.push(audio[first : first + size])
    diarizer.flush()
    return f"{(time.process_time() - began) * rate / len(audio):.4f}"
