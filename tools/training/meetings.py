"""Simulated meetings to fit on: training talkers in the turns of real meetings, in many rooms and arrays."""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy.signal import lfilter, oaconvolve

from live_aib.kernels.jit import Floats
from live_aib.kernels.spectra import RATE
from tools.bench.simulate import Scene, Turn, read_mono, read_turns, unit_power, without_pauses
from tools.training.noises import draw_noise
from tools.training.rooms import Room, draw_array

MEASURED_ROOM = "rooms/SmallRoom1"  # the other measured rooms are left to the development meetings


class MeetingMaker:
    """Half of its meetings are lively: people pause within turns, vary their voices, lean about and make noises."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._voices = [without_pauses(read_mono(path)) for path in sorted((data / "speech/long").iterdir())]
        self._noises = [unit_power(read_mono(path)) for path in sorted((data / "noise").iterdir())]
        self._patterns = sorted((data / "turns/train").iterdir())

    def render(self, seed: int, minutes: float, empty: float = 0.0) -> tuple[Floats, list[Turn]]:
        """Audio (samples, microphones) and its turns. For the first `empty` seconds there are only noises."""
        rng, length = np.random.default_rng(seed), int(minutes * 60 * RATE)
        turns, lively, array = self._draw_turns(minutes, rng), rng.random() < 0.5, draw_array(rng)
        quiet = max(empty, rng.uniform(15, 50) * (rng.random() < 0.3))  # seconds before anybody speaks
        shift = quiet - bool(empty) * min(turns)[0]
        turns = [(start + shift, min(end + shift, minutes * 60), who) for start, end, who in turns]
        turns = [turn for turn in turns if turn[0] < minutes * 60 - 0.2]
        count, room = 1 + max(who for *_, who in turns), Room(array, rng)
        chairs = max(10, count + 5)
        seats = [
            room.seat((at + rng.uniform(-0.2, 0.2)) / chairs, rng.uniform(0.8, 2)) for at in rng.permutation(chairs)
        ]
        measured = self._measured(rng) if len(array) == 8 and count <= 4 and rng.random() < 0.3 else []
        plot = rng.choice(["fixed", "swap", "move", "walk", "remote"], p=[0.52, 0.16, 0.08, 0.12, 0.12])
        change, remote = rng.uniform(0.3, 0.7) * minutes * 60, rng.choice(count, min(count, rng.integers(2, 4)), False)
        lean, spell = rng.uniform(0.05, 0.25 if lively else 0.17), rng.uniform(12, 40)
        loudspeaker = measured[-2] if measured else room.response(seats[-2])
        *voices, passer_by = self._cast(count + 1, lively, rng)
        loudness, cursors = rng.uniform(-5, 5, count), [int(rng.integers(len(voice))) for voice in voices]

        mix = np.zeros((len(array), length), np.float32)
        for start, end, who in turns:
            size = int((end - start) * RATE)
            dry = voices[who].take(np.arange(cursors[who], cursors[who] + size), mode="wrap")
            cursors[who] += size
            dry = _enliven(dry, rng) if lively else dry
            seat = who
            if plot == "swap" and start > change:
                seat = (who + 1) % count
            elif who == 0 and (plot == "walk" or (plot == "move" and start > change)):
                seat = count + (int(start // spell) % 3 if plot == "walk" else 0)
            if plot == "remote" and who in remote:
                response = loudspeaker
            elif measured:
                response = measured[seat]
            else:
                response = room.response(seats[seat] + rng.uniform(-1, 1, 3) * [lean, lean, 0.05])
            _add(mix, dry * 10 ** ((loudness[who] + rng.uniform(-3, 3)) / 20), response, start)

        level = mix.std()
        moments = rng.uniform(0, minutes * 60 - 1, int(lively * rng.integers(8) * minutes))
        for moment in [*moments, *rng.uniform(0, quiet, int(quiet / 3))]:
            seat = rng.integers(count + 1)
            response = measured[seat] if measured else room.response(seats[seat])
            noise = draw_noise([*voices, passer_by][seat], rng)
            _add(mix, noise * 10 ** (rng.uniform(-15, 3) / 20), response, moment)
        for _ in range(int(lively * rng.integers(4) * minutes)):  # faint talk from next door is not the meeting's
            murmur = passer_by[rng.integers(len(passer_by) - 5 * RATE) :][: int(rng.uniform(0.3, 5) * RATE)]
            response = measured[-1] if measured else room.response(room.seat(rng.random(), 4))
            _add(mix, murmur * 10 ** (rng.uniform(-34, -22) / 20), response, rng.uniform(0, minutes * 60 - 1))
        fan = measured[-1] if measured else room.response(seats[-1])
        mix += self._background(fan, length, rng) * level * 10 ** (-rng.uniform(6, 40 if lively else 28) / 20)
        mix *= 10 ** (rng.uniform(-1.5, 1.5, (len(mix), 1)) / 20) * 0.5 / np.abs(mix).max()
        return np.ascontiguousarray(mix.T), turns

    def _draw_turns(self, minutes: float, rng: np.random.Generator) -> list[Turn]:
        while True:
            patterns = rng.choice(len(self._patterns), rng.choice([1, 2, 3], p=[0.74, 0.18, 0.08]), replace=False)
            names = [str(self._patterns[index].relative_to(self._data)) for index in patterns]
            talkers = int(rng.choice([0, 1, 2, 3], p=[0.78, 0.06, 0.1, 0.06])) * (len(names) == 1)
            turns = read_turns(Scene("", "", names, minutes, rng.uniform(1, 25), talkers), self._data)
            if sum(end - start for start, end, _ in turns) > minutes * 15:
                return turns

    def _cast(self, count: int, lively: bool, rng: np.random.Generator) -> list[Floats]:
        voices = [self._voices[index] for index in rng.choice(len(self._voices), count, replace=False)]
        # People in one room share a microphone, whereas each reader's own helps to tell them apart.
        spectra = np.array(
            [np.abs(np.fft.rfft(voice[: 64 * 8000].reshape(-1, 64) * np.hanning(64))) for voice in voices]
        )
        colours = np.log(spectra.mean(axis=1))
        shared = rng.uniform(0.4, 1) * (colours.mean(axis=0) - colours) * lively
        filters = np.fft.fftshift(np.fft.irfft(np.exp(shared)), axes=1).astype(np.float32)
        return [
            unit_power(soxr.resample(oaconvolve(voice, taps), RATE * rng.uniform(0.93, 1.07), RATE))
            for voice, taps in zip(voices, filters, strict=True)
        ]

    def _measured(self, rng: np.random.Generator) -> list[Floats]:
        paths = sorted((self._data / MEASURED_ROOM).iterdir())
        return [soundfile.read(paths[index], dtype="float32")[0].T for index in rng.permutation(len(paths))]

    def _background(self, response: Floats, length: int, rng: np.random.Generator) -> Floats:
        # Keeping only the reverberant tail makes a source diffuse.
        tail = response[:, np.abs(response).max(axis=0).argmax() + RATE // 50 :]
        noise = rng.uniform(0.03, 0.3) * rng.standard_normal((len(response), length), np.float32)
        for taps, share in ((response, rng.uniform(0, 1)), (tail, 1.0)):
            clips = [self._noises[index] for index in rng.permutation(len(self._noises))[: rng.integers(1, 6)]]
            source = np.resize(np.concatenate(clips), length)
            if rng.random() < 0.3:
                source = lfilter([1], [1, -rng.uniform(0.7, 0.99)], rng.standard_normal(length)).astype(np.float32)
            noise += share * unit_power(oaconvolve(source[None], taps, axes=1)[:, :length])
        return unit_power(noise)


def _add(mix: Floats, dry: Floats, response: Floats, start: float) -> None:
    first, ramp = int(start * RATE), np.arange(len(dry))
    faded = (dry * np.minimum(1, np.minimum(ramp, ramp[::-1]) / 160)).astype(np.float32)
    wet = oaconvolve(faded[None], response, axes=1)[:, : mix.shape[1] - first]
    mix[:, first : first + wet.shape[1]] += wet


def _enliven(dry: Floats, rng: np.random.Generator) -> Floats:
    """Another pitch, effort and tone for this turn, with the pauses that labels of real meetings span."""
    changed = soxr.resample(dry, RATE * np.exp(rng.normal(0, 0.02)), RATE)
    changed = np.resize(lfilter([1, rng.uniform(-0.4, 0.4)], [1], changed), len(dry)) * 10 ** (rng.uniform(-5, 2) / 20)
    for _ in range(rng.poisson(max(0, len(dry) / RATE - 1.5) / 3)):
        first = rng.integers(RATE // 3, len(dry) - RATE)
        changed[first : first + int(rng.uniform(0.15, 0.7) * RATE)] *= 0.01
    return changed
