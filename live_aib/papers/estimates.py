"""Fills the settings that a user leaves open with those estimated on training meetings, in `estimates.toml`."""

import tomllib
from collections.abc import Collection
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from live_aib.errors import LiveAibError
from live_aib.settings.papers import Method, PaperSettings, Stream

PATH = Path(__file__).with_name("estimates.toml")

PAPER_STREAMS: dict[Method, tuple[Stream, ...]] = {
    "aib": ("mfcc",),
    "multistream": ("mfcc", "tdoa", "modulation", "fdlp"),
    "hmm-gmm": ("mfcc", "tdoa"),
}


def wanted_streams(settings: PaperSettings) -> tuple[Stream, ...]:
    """The streams that have any weight."""
    if settings.weights:
        return tuple(name for name, weight in stream_weights(settings).items() if weight)
    return settings.streams or PAPER_STREAMS[settings.method]


def stream_weights(settings: PaperSettings) -> dict[Stream, float]:
    return dict(zip(settings.streams, settings.weights, strict=True))


def completed(settings: PaperSettings, available: Collection[Stream]) -> PaperSettings:
    """`settings` with those wanted streams that are `available`, weights that add up to 1, and both thresholds."""
    streams = tuple(name for name in wanted_streams(settings) if name in available)
    if not streams:
        raise LiveAibError("the tdoa stream needs two working microphones; add another stream, such as mfcc")
    # Posteriors and log-likelihoods need different weights. The two IB methods share theirs where one has none.
    kin = [row for row in _estimates() if (row.method == "hmm-gmm") == (settings.method == "hmm-gmm")]
    nearest = min(
        (row for row in kin if set(streams) <= set(row.streams)),
        key=lambda row: (len(row.streams), row.method != settings.method),
    )
    given = stream_weights(settings if settings.weights else nearest)
    weights = {name: given[name] / sum(given[other] for other in streams) for name in streams}
    threshold = nearest.nmi_threshold
    if settings.weights and len(streams) > 1 and settings.method != "hmm-gmm":
        # Delays say little but who speaks, so the share of information that speakers keep rises with their weight.
        shares = [stream_weights(row).get("tdoa", 0) for row in kin]
        line = np.polyfit(shares, [row.nmi_threshold for row in kin], 1)
        threshold = float(np.polyval(line, weights.get("tdoa", 0)))
    return msgspec.structs.replace(
        settings,
        streams=streams,
        weights=tuple(weights.values()),
        nmi_threshold=settings.nmi_threshold or threshold,
        mdl_draws=settings.mdl_draws or nearest.mdl_draws,
    )


@cache
def _estimates() -> list[PaperSettings]:
    return msgspec.convert(tomllib.loads(PATH.read_text(encoding="utf-8"))["papers"], list[PaperSettings])
