"""Notices faulty microphones and keeps them from doing harm."""

import numpy as np
from numpy.typing import NDArray

from live_aib.engine.hearing import channel_clues as clues
from live_aib.engine.hearing.channel_clues import Audio, Mask

REMEDIES = {
    "silent": "check its cable, and that it is not muted in the mixer (alsamixer)",
    "dead": "it gives only hiss or hum: check its cable and power",
    "duplicate": "it repeats another channel: select the device's raw channels",
    "pre-mixed": "it is made from the other channels: select the device's raw channels",
    "unrelated": "it does not hear what the array hears: leave it out with --channels",
    "clipped": "turn its gain down",
    "inverted": "its wires are swapped; this is corrected",
}

_FLAT, _LIVELY, _SPEECH = 1.0, 1.6, 2.5  # dB of swing: hiss stays below the first and never reaches the second
_EAGER_BLOCKS, _LATER_EVERY = 30, 6  # the costly checks run on each of the first blocks with sound, then on a few
_ALL_SILENT_BLOCKS = 20
_COMPACT, _LATE = 0.001, 0.003  # seconds between the microphones of one device, and behind them
_POLARITY_VOTES = 3.0
_AT_ONCE = 1e9  # a weight that uses up any evidence


class _Suspicion:
    """Evidence of one fault on each channel. It holds from `needed` until the evidence is used up again."""

    def __init__(self, channels: int, needed: float, most: float) -> None:
        self.holds: Mask = np.zeros(channels, bool)
        self._evidence = np.zeros(channels)
        self._needed, self._most = np.full(channels, needed, float), most

    def weigh(self, supports: Mask, contradicts: Mask, weight: float = 1.0) -> None:
        if not supports.any() and not self._evidence.any():
            return
        change = np.where(supports, 1.0, -weight * contradicts)
        self._evidence = np.clip(self._evidence + change, 0, np.maximum(self._needed, self._most))
        cleared = self.holds & (self._evidence == 0)
        self._needed[cleared] *= 2  # so a microphone that is gated, or hears one talker only, is not named for ever
        self.holds = (self.holds | (self._evidence >= self._needed)) & ~cleared


class ChannelGuard:
    """Judges consecutive half seconds of audio. `verdicts` holds "ok" or a key of `REMEDIES` for each channel."""

    def __init__(self, channels: int) -> None:
        self.verdicts = ["ok"] * channels
        self._gains = np.ones(channels, np.float32)
        self._faults = {  # the first that holds is the verdict
            "silent": _Suspicion(channels, needed=2, most=2),
            "dead": _Suspicion(channels, needed=3, most=3),
            "duplicate": _Suspicion(channels, needed=2, most=2),
            "pre-mixed": _Suspicion(channels, needed=3, most=8),
            "unrelated": _Suspicion(channels, needed=4, most=6),
            "clipped": _Suspicion(channels, needed=2.5, most=4),
        }
        self._agreement = np.zeros((channels, channels))  # votes on the polarity of each pair
        self._inverted: Mask = np.zeros(channels, bool)
        self._sounding_blocks = self._all_silent_blocks = self._checks = self._comparisons = 0

    def inspect(self, block: NDArray[np.float32]) -> NDArray[np.float32]:
        """Gains (channels,) for this `block` (samples, channels) at 16 kHz: 0 leaves a channel out, -1 mends it."""
        if len(block) < clues.WINDOW:
            return self._gains
        audio = np.ascontiguousarray(block.T)
        power, swing = clues.loudness(audio)
        if not power.any():
            self._all_silent_blocks += 1
            if self._all_silent_blocks == _ALL_SILENT_BLOCKS:
                self.verdicts = ["silent"] * len(audio)
            return self._gains
        self._all_silent_blocks = 0
        flat = swing < _FLAT
        silent = (power <= 1e-12 * power.max()) | (flat & (power < 1e-3 * np.sort(power)[(len(power) - 1) // 2]))
        self._faults["silent"].weigh(silent, swing > _LIVELY, weight=_AT_ONCE)
        self._check_life(np.where(silent, 0, swing), flat & ~silent & ~self._faults["clipped"].holds)
        working = ~(silent | self._faults["silent"].holds | self._faults["dead"].holds)
        speech = bool(swing[working].max(initial=0) > _LIVELY)
        self._sounding_blocks += 1
        if working.any() and ((self._checks < _EAGER_BLOCKS and speech) or self._sounding_blocks % _LATER_EVERY == 1):
            self._checks += speech
            self._check_closely(audio, working, flat)
        self._decide(silent)
        return self._gains

    def _check_life(self, swing: NDArray[np.float64], flat: Mask) -> None:
        """A dead microphone stays flat while others rise and fall with speech. One sign of life brings it back."""
        witness = np.sort(swing)[-2 if len(swing) >= 4 else -1]  # a knock on one microphone accuses no other
        self._faults["dead"].weigh(flat & (witness > _SPEECH), swing > _LIVELY, weight=_AT_ONCE)

    def _check_closely(self, audio: Audio, working: Mask, flat: Mask) -> None:
        clipped = clues.clipped(audio)
        self._faults["clipped"].weigh(clipped, working, weight=0.15)  # only loud moments can show it
        copies, mixes, late, unrelated, fitting = np.zeros((5, len(audio)), bool)
        copies[working], mixes[working] = clues.copies_and_mixes(audio[working])
        self._faults["duplicate"].weigh(copies, working)
        distinct = np.flatnonzero(working & ~copies & ~mixes)
        if len(distinct) >= 2:
            self._comparisons += 1
            reference = self._comparisons % len(distinct)
            likeness = clues.compare(audio[distinct], reference)
            self._weigh_polarity(distinct[reference], distinct, likeness.polarity)
            late[distinct], unrelated[distinct], fitting[distinct] = _strangers(likeness)
        self._faults["pre-mixed"].weigh(mixes | late, fitting, weight=0.5)
        self._faults["unrelated"].weigh(unrelated & ~flat, fitting | late)

    def _weigh_polarity(self, reference: int, others: NDArray[np.intp], votes: NDArray[np.float32]) -> None:
        row = np.clip(self._agreement[reference, others] + votes, -2 * _POLARITY_VOTES, 2 * _POLARITY_VOTES)
        self._agreement[reference, others] = self._agreement[others, reference] = row
        self._agreement[reference, reference] = 0
        signs = np.where(self._inverted, -1.0, 1.0)
        if (self._agreement * signs * signs[:, None]).min() > -1:
            return
        # The leading eigenvector splits the channels into the two camps that agree best within themselves.
        camps = np.where(np.linalg.eigh(self._agreement)[1][:, -1] < 0, -1.0, 1.0)
        support = camps * (self._agreement @ camps)
        majority = np.sign(camps[support > 0].sum())
        if not majority and (support[others] > 0).all():  # two equal camps: either mends the other
            majority = camps[others[0]]
        if majority:
            self._inverted = np.where(support >= _POLARITY_VOTES, camps != majority, self._inverted)

    def _decide(self, silent: Mask) -> None:
        self.verdicts = ["inverted" if inverted else "ok" for inverted in self._inverted]
        left_out = silent.copy()
        for fault, suspicion in reversed(self._faults.items()):
            for channel in suspicion.holds.nonzero()[0]:
                self.verdicts[channel] = fault
                left_out[channel] |= fault != "clipped"
        # A clipped microphone still tells directions, so it stays unless enough clean ones remain.
        clean = ~left_out & ~self._faults["clipped"].holds
        if np.count_nonzero(clean) >= max(2, np.count_nonzero(~left_out) / 2):
            left_out = ~clean
        if left_out.all():
            left_out = silent
        self._gains = np.where(left_out, 0, np.where(self._inverted, -1, 1)).astype(np.float32)


def _strangers(likeness: clues.Likeness) -> tuple[Mask, Mask, Mask]:
    """Beside a compact array: channels that come late, as processed ones do; that share no sound with it; that fit."""
    middle = len(likeness.delay) // 2
    offset = likeness.delay - np.sort(likeness.delay)[middle]
    heard = likeness.height > 0.15
    fitting = heard & (np.abs(offset) <= _COMPACT)
    is_array = np.count_nonzero(fitting & (likeness.height > 0.25)) >= max(3, 0.6 * len(offset))
    return is_array & heard & (offset > _LATE), is_array & (likeness.height < 0.12), fitting
