"""Speech, overlap and up to three local speakers in each tick of a window of the beam."""

from dataclasses import dataclass

import numpy as np

from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation.network import CLASSES, FRAME_SPAN, FRAME_STEPS, STEP, STEP_SPAN, Window, load_layers
from live_aib.engine.ticks import TICK, TICK_RATE
from live_aib.kernels.jit import Floats

SHORT_WINDOW = 4 * TICK_RATE  # ticks; misses little in noise
LONG_WINDOW = 10 * TICK_RATE  # takes fewer distant sounds for speech, and links turns across longer pauses
SLOTS = 3
SPEECH, OVERLAP = SLOTS, SLOTS + 1  # the columns that follow the local speakers'

_COLUMNS = np.array([[*(slot in who for slot in range(SLOTS)), len(who) > 0, len(who) > 1] for who in CLASSES], "f4")
_FRAME, _FRAME_SAMPLES = FRAME_STEPS * STEP, (FRAME_SPAN - 1) * STEP + STEP_SPAN
_HEARD_AGAIN = TICK_RATE  # ticks at the end of a window that grows


@dataclass
class _OpenWindow:
    network: Window
    first: int
    settled: int  # the tick from which it goes on


class Segmenter:
    """Reads the "samples" (ticks, TICK) of the `beam`, which must hold the last LONG_WINDOW."""

    def __init__(self, beam: Rolling, model_dir: str = "") -> None:
        self._beam, self._layers = beam, load_layers(model_dir)
        self._bank = Rolling()
        self._windows: dict[int, _OpenWindow] = {}

    def __call__(self, track: int, first: int, end: int) -> Floats:
        """Probabilities (ticks, SLOTS + 2) of each local speaker, of SPEECH and of OVERLAP, from `first` to `end`.

        If the last window of this `track` had the same `first`, it grows, and only its newest ticks are given.
        """
        window = self._windows.get(track)
        if not window or window.first != first:
            window = self._windows[track] = _OpenWindow(Window(self._layers), first, first)
        start, window.settled = window.settled, max(window.settled, end - _HEARD_AGAIN)
        # A frame belongs to the tick that holds its middle. At the edges, it must lie wholly within the window.
        edges = -((_FRAME_SAMPLES // 2 - TICK * np.arange(start, end + 1)) // _FRAME)
        edges = edges.clip(-(-first * TICK // _FRAME), (end * TICK - _FRAME_SAMPLES) // _FRAME + 1).tolist()
        rows = self._filtered(edges[0] * FRAME_STEPS, (edges[-1] - 1) * FRAME_STEPS + FRAME_SPAN)
        frames = window.network.hear(rows, edges[window.settled - start] - edges[0]) @ _COLUMNS
        sums = np.add.reduceat(frames, np.subtract(edges[:-1], edges[0]))
        means: Floats = sums / np.diff(edges)[:, None].astype(np.float32)
        return means

    def _filtered(self, first: int, end: int) -> Floats:
        """These rows of the filter bank. It runs only as far as windows ask, so it rests in a silent room."""
        if not self._bank.first <= first <= self._bank.end:
            self._bank = Rolling(first)
        bank = self._bank
        if bank.end < end:
            tick, skipped = divmod(bank.end * STEP, TICK)
            samples = (end - bank.end - 1) * STEP + STEP_SPAN
            signal = self._beam.rows("samples", tick, self._beam.end).ravel()[skipped : skipped + samples]
            bank.append(rows=self._layers.filter_bank(signal))
        bank.forget_before(end - LONG_WINDOW * TICK // STEP - FRAME_SPAN)
        return bank.rows("rows", first, end)


def find_speech(signal: Floats, model_dir: str = "") -> list[tuple[float, float]]:
    """Starts and ends, in seconds, of the speech in a whole `signal` at 16 kHz."""
    beam, hop, ticks = Rolling(), SHORT_WINDOW // 2, len(signal) // TICK
    padded = np.pad(signal[: ticks * TICK] - signal.mean(), (hop * TICK, SHORT_WINDOW * TICK))
    beam.append(samples=padded.reshape(-1, TICK))
    segmenter, votes = Segmenter(beam, model_dir), np.zeros(len(beam))
    for first in range(0, ticks + hop, hop):
        votes[first : first + SHORT_WINDOW] += segmenter(0, first, first + SHORT_WINDOW)[:, SPEECH]
    edges = np.flatnonzero(np.diff(votes[hop : hop + ticks] > 1, prepend=False, append=False)) / TICK_RATE
    return [(float(start), float(end)) for start, end in edges.reshape(-1, 2)]
