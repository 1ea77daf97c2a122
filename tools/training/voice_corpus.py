"""Talkers' speech as the engine would hear it in many rooms: the training set of the UBM and the voice network."""

import argparse
from pathlib import Path

import numpy as np
import scipy.fft
import soxr
from scipy.signal import fftconvolve

from live_aib.kernels.features import log_mel
from live_aib.kernels.jit import Floats
from live_aib.kernels.spectra import BINS, RATE, stft
from tools.bench.simulate import read_mono, without_pauses
from tools.training.rooms import Room

SPEEDS = (0.82, 0.91, 1.0, 1.1, 1.2)  # each makes a talker of its own
TAKES = 6
PIECE = 2 * RATE
_ENVELOPE = scipy.fft.dct(np.eye(BINS, dtype=np.float32), norm="ortho")[:, :36]


def draw_response(rng: np.random.Generator) -> Floats:
    """One microphone's response, with the direct path strengthened at times, as a beam does."""
    room = Room(np.zeros((1, 3)), rng)
    response = room.response(room.seat(rng.random(), rng.uniform(0.6, 2.4)))[0, : RATE // 2]
    response[: np.abs(response).argmax() + 16] *= rng.choice([1, 1.5, 2.5])
    return response / np.linalg.norm(response)


def with_other_pitch(magnitudes: Floats, factor: float) -> Floats:
    """Move the harmonics and leave the formants: people in meetings vary their pitch far more than readers do."""
    logs = np.log(magnitudes + 1e-5)
    envelope = logs @ _ENVELOPE @ _ENVELOPE.T
    share, below = np.modf(np.minimum(np.arange(BINS, dtype=np.float32) / factor, BINS - 1.01))
    harmonics, below = logs - envelope, below.astype(int)
    return np.exp(envelope + harmonics[:, below] * (1 - share) + harmonics[:, below + 1] * share)


def hear(speech: Floats, responses: list[Floats], rng: np.random.Generator) -> Floats:
    """Log mel spectra of `speech`, every two seconds of it from another place and at another pitch."""
    pieces = []
    for first in range(0, len(speech) - RATE // 2, PIECE):
        dry = speech[first : first + PIECE]
        magnitudes = np.abs(stft(fftconvolve(dry, responses[rng.integers(len(responses))])[: len(dry), None])[:, 0])
        if rng.random() < 0.6:
            magnitudes = with_other_pitch(magnitudes, float(np.exp(rng.normal(0, 0.09))))
        pieces.append(log_mel(magnitudes))
    return np.concatenate(pieces).astype(np.float16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="a folder with one file a talker")
    parser.add_argument("noise", type=Path, help="a folder of noise recordings")
    parser.add_argument("out", type=Path, help="the .npz file to write")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    responses = [draw_response(rng) for _ in range(1500)]
    talkers = []
    for path in sorted(args.speech.iterdir()):
        speech = without_pauses(read_mono(path))
        for speed in SPEEDS:
            changed = soxr.resample(speech, RATE * speed, RATE)
            takes = [hear(np.roll(changed, rng.integers(PIECE)), responses, rng) for _ in range(TAKES)]
            talkers.append(np.concatenate(takes))
    noises = [read_mono(path) for path in sorted(args.noise.iterdir())]
    noise = np.concatenate([hear(clip / clip.std(), responses, rng) for clip in noises])
    np.savez(args.out, mel=np.concatenate(talkers), lengths=[len(mel) for mel in talkers], noise=noise)


if __name__ == "__main__":
    main()
