"""The feature streams of a recording's speech: MFCC, TDOA, modulation spectrum and FDLP."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from live_aib.audio.pieces import in_pieces
from live_aib.events import Event
from live_aib.kernels.fdlp import fdlp
from live_aib.kernels.features import log_mel, mfcc
from live_aib.kernels.jit import Floats
from live_aib.kernels.modulation import modulation_spectrum
from live_aib.kernels.spectra import HOP, RATE, stft
from live_aib.papers.beam import Beamformer
from live_aib.papers.steps import STEP_FRAMES, Speech
from live_aib.settings.papers import Stream

_PIECE = 60 * RATE  # of the beam; all the audio that is ever held
_DELAY_DITHER = 0.1  # samples


@dataclass(frozen=True)
class Features:
    """Each stream is (speech steps, frames in a step, dimensions), with zero mean and unit variance."""

    speech: Speech
    streams: dict[Stream, Floats]
    channel_events: list[Event]


def _cepstra(signal: Floats) -> Floats:
    return mfcc(log_mel(stft(np.pad(signal, HOP // 2, "reflect")[:, None])[:, 0]))


_FROM_BEAM: dict[Stream, Callable[[Floats], Floats]] = {
    "mfcc": _cepstra,
    "modulation": modulation_spectrum,
    "fdlp": fdlp,
}


def extract(
    blocks: Iterable[Floats],
    channels: int,
    rate: int,
    wanted: Collection[Stream],
    speech: Sequence[tuple[float, float]] | None,
    model_dir: str = "",
) -> Features:
    """The `wanted` streams, in one pass over `blocks`. With fewer than two good microphones there is no TDOA.

    Without reference `speech`, the segmentation model finds it in the beam.
    """
    beamformer, spans, heard = Beamformer(channels, rate), list(speech or ()), 0
    pieces: dict[Stream, list[Floats]] = {name: [] for name in wanted if name in _FROM_BEAM}
    for signal in in_pieces(beamformer.beam(blocks), _PIECE, shortest=_PIECE):
        if speech is None:
            from live_aib.engine.segmentation.segmenter import find_speech

            spans += [(heard / RATE + start, heard / RATE + end) for start, end in find_speech(signal, model_dir)]
        for name, found in pieces.items():
            frames = _FROM_BEAM[name](signal)
            found.append(frames.reshape(-1, STEP_FRAMES, frames.shape[1]))
        heard += len(signal)
    spoken = Speech(spans, beamformer.seconds)
    streams: dict[Stream, Floats] = {}
    if len(spoken.steps):
        for name in list(pieces):
            streams[name] = _standardised(np.concatenate(pieces.pop(name)).take(spoken.steps, axis=0, mode="clip"))
        delays = _steady_delays(np.concatenate(beamformer.delays).take(spoken.steps, axis=0, mode="clip"))
        if "tdoa" in wanted and delays.shape[1]:
            streams["tdoa"] = _standardised(delays[:, None])
    return Features(spoken, streams, beamformer.channel_events)


def _steady_delays(delays: Floats) -> Floats:
    """Delays against one microphone, of those that last: one that dies would split every speaker in two."""
    live_steps = np.isfinite(delays).sum(axis=0)
    lasting = delays[:, live_steps >= 0.95 * live_steps.max()]
    relative = np.nan_to_num(lasting[:, 1:] - lasting[:, :1])
    # Delays lie on a grid, where a Gaussian could shrink onto one point.
    return relative + np.random.default_rng(0).normal(0, _DELAY_DITHER, relative.shape).astype(np.float32)


def _standardised(stream: Floats) -> Floats:
    stream -= stream.mean(axis=(0, 1), dtype=np.float64)
    stream /= np.sqrt(np.square(stream).mean(axis=(0, 1), dtype=np.float64)) + 1e-4
    return stream
