"""Who speaks in each tick, several at once included: a small network weighs all that is known about it."""

import numpy as np

from live_aib.engine.describing.chunks import unit
from live_aib.engine.describing.places import match_places
from live_aib.engine.hearing.front_end import RANGES
from live_aib.engine.labelling.profiles import Profiles, lead, likeness
from live_aib.engine.labelling.realignment import anchor_costs, realign
from live_aib.engine.networks import MODELS, load_network
from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation.local_speakers import LONG, SHORT, VOTES
from live_aib.engine.segmentation.segmenter import SLOTS, SPEECH
from live_aib.kernels.jit import Floats
from live_aib.kernels.viterbi import kl_costs

CONTEXT = 25  # ticks that the network should see on either side
COUNTS = 3  # the network also tells whether at least one, two and three people speak
_PROOF = 0.15  # the least probability at which a speaker is named
_VETO, _FAINT = 0.8, 0.3


class Activity:
    """The network treats every speaker alike, so it takes any number of them."""

    def __init__(self) -> None:
        self._network = load_network(MODELS / "activity.onnx")

    def __call__(self, ticks: Rolling, first: int, end: int, profiles: Profiles, places: Floats) -> Floats:
        """Probabilities (ticks, speakers + COUNTS) from the tick `first` to before `end`: who speaks, and how many."""
        probabilities = self._network(activity_features(ticks, first, end, profiles, places))
        if not ticks.rows("live_pairs", first, end).any():
            # With no places to go by, real rooms' murmurs pass for speech, except to the long windows.
            long = ticks.rows("local", first, end)[:, LONG]
            silent = np.minimum(1, long[:, VOTES]) * np.maximum(0, 1 - long[:, SPEECH] / _FAINT)
            probabilities *= 1 - _VETO * silent[:, None]
        return probabilities


def margins(probabilities: Floats) -> Floats:
    """What naming each speaker gains (ticks, speakers). When somebody surely speaks, a good guess beats silence."""
    shares, at_least = probabilities[:, :-COUNTS], probabilities[:, -COUNTS:]
    ranks = np.argsort(np.argsort(-shares, axis=1, kind="stable"), axis=1)
    needed = np.take_along_axis(np.pad(at_least, ((0, 0), (0, 1))), np.minimum(ranks, COUNTS), axis=1)
    gains: Floats = shares - np.clip(1 - needed, _PROOF, 0.5)
    return gains


def activity_features(ticks: Rolling, first: int, end: int, profiles: Profiles, places: Floats) -> Floats:
    """The network's input (ticks, speakers, features). The local speakers of both tracks come first."""
    local, voices, onsets, levels, floors, patterns, posteriors = (
        ticks.rows(name, first, end)
        for name in ("local", "voices", "onsets", "levels", "floors", "patterns", "posteriors")
    )
    live_pairs = ticks.rows("live_pairs", first, end)[-1]
    count, pairs = len(profiles.speakers), int(live_pairs.sum())
    places = places if pairs else places[:, :0]
    voice_likeness, place_likeness = likeness(profiles.voices), likeness(places)
    voice_fits = unit(voices) @ unit(profiles.voices).T
    place_fits = (
        match_places(patterns, places, live_pairs) if pairs else np.zeros((end - first, count, 2, RANGES), np.float32)
    )
    place_fit = place_fits[:, :, 0, 1:].mean(axis=2)
    # Neighbours' places resemble each other; least squares shares the sound out among them.
    place_shares = place_fit @ np.linalg.inv(place_likeness + 0.1 * np.eye(count, dtype=np.float32))

    costs = (
        kl_costs(posteriors, profiles.posteriors)
        + anchor_costs(12 * voice_fits, voice_likeness)
        + anchor_costs(100 * place_fit, place_likeness)
    )
    path, excess = realign(costs, local[:, SHORT, SPEECH])

    verdicts = profiles.chunk_verdicts(first, end)

    of_ticks = [
        local[:, :, :SLOTS].reshape(len(local), -1),
        local[:, :, SLOTS:VOTES].reshape(len(local), -1),
        np.minimum(local[:, LONG, VOTES], 1),
        5 * onsets,
        np.clip(levels - floors, -1, 4),
        np.clip(levels.mean(axis=1) - profiles.level, -4, 2),
        np.log(np.linalg.norm(voices, axis=1) + 1e-3),
        np.full((len(local), 2), [pairs > 0, np.log1p(pairs)]),
    ]
    of_speakers = [
        np.log(np.minimum(profiles.ticks, 600)),
        np.linalg.norm(profiles.voices, axis=1),
        np.linalg.norm(places, axis=1),
        *((table - np.eye(count)).max(axis=1).clip(min=0) for table in (voice_likeness, place_likeness)),
    ]
    of_both = [
        np.arcsinh(30 * place_fits).reshape(len(local), count, -1),
        np.arcsinh(30 * place_shares),
        place_fit / (onsets[:, 1:].mean(axis=1, keepdims=True) + 0.01),
        voice_fits,
        lead(voice_fits),
        verdicts,
        path[:, None] == np.arange(count),
        np.log1p(excess),
    ]
    shape = (len(local), count)
    return np.dstack(
        [_spread(np.column_stack(of_ticks)[:, None], shape), _spread(np.column_stack(of_speakers), shape), *of_both]
    )


def _spread(features: Floats, shape: tuple[int, int]) -> Floats:
    return np.broadcast_to(features, (*shape, features.shape[-1]))
