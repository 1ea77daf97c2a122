"""Ways to spoil one microphone of a clean recording, (samples, channels) at 16 kHz, and the verdict each deserves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Audio = NDArray[np.float32]


class Fault(NamedTuple):
    verdict: str
    signal: Callable[[Audio, Audio], Audio]  # from the channel's own signal and the other channels

    def spoil(self, audio: Audio, channel: int) -> Audio:
        spoiled = audio.copy()
        spoiled[:, channel] = self.signal(audio[:, channel], np.delete(audio, channel, axis=1))
        return spoiled


def _hiss(like: Audio, gain: float) -> Audio:
    return np.random.default_rng(0).standard_normal(len(like), np.float32) * np.float32(gain * like.std())


def _midway(before: Audio, after: Audio) -> Audio:
    return np.concatenate([before[: len(before) // 2], after[len(before) // 2 :]])


FAULTS = {
    "all zeros": Fault("silent", lambda own, others: 0 * own),
    "a copy of another": Fault("duplicate", lambda own, others: others[:, 0]),
    "inverted": Fault("inverted", lambda own, others: -own),
    "30 dB too loud, and clipped": Fault("clipped", lambda own, others: np.clip(own * 32 / np.abs(own).max(), -1, 1)),
    "the others' mean": Fault("pre-mixed", lambda own, others: 2 * others.mean(axis=1)),
    "the others' mean, 20 ms late": Fault("pre-mixed", lambda own, others: 4 * np.roll(others.mean(axis=1), 320)),
    "another room's sound": Fault("unrelated", lambda own, others: np.roll(own, len(own) // 3)),
    "zeros from halfway": Fault("silent", lambda own, others: _midway(own, 0 * own)),
    "faint hiss from halfway": Fault("dead", lambda own, others: _midway(own, _hiss(own, 0.1))),
    "loud hiss from halfway": Fault("dead", lambda own, others: _midway(own, _hiss(own, 3))),
}
