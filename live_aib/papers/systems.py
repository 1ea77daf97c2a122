"""A whole recording through `aib`, `multistream` or `hmm-gmm`."""

from collections.abc import Iterable, Sequence

from live_aib.events import Event
from live_aib.kernels.jit import Floats, Integers
from live_aib.kernels.one_thread import one_thread
from live_aib.papers import hmm_gmm
from live_aib.papers.beam import check_duration
from live_aib.papers.estimates import completed, stream_weights, wanted_streams
from live_aib.papers.ib import Hierarchy, chunks_of
from live_aib.papers.mixtures import Mixtures
from live_aib.papers.relevance import combined_posteriors
from live_aib.papers.steps import steps_in
from live_aib.papers.streams import Features, extract
from live_aib.settings.config import Config
from live_aib.settings.papers import PaperSettings


def diarize(
    blocks: Iterable[Floats],
    channels: int,
    rate: int,
    config: Config,
    speech: Sequence[tuple[float, float]] | None = None,
    duration: float | None = None,
) -> list[Event]:
    """The events of the recording in `blocks` (samples, channels), by the method that `config.papers` names.

    `speech` gives the starts and ends of speech, in place of the segmentation model. A known `duration` lets a
    recording that is too long be refused before it is read.
    """
    wanted = wanted_streams(config.papers)
    check_duration(duration or 0)
    completed(config.papers, [name for name in wanted if name != "tdoa" or channels > 1])  # refuse before reading
    with one_thread():
        features = extract(blocks, channels, rate, wanted, speech, config.engine.model_dir)
        if not features.speech.spans:
            return features.channel_events
        labels = label(features, config.papers, *config.engine.head_count())
    return features.channel_events + features.speech.events(labels)


def label(features: Features, settings: PaperSettings, fewest: int = 1, most: int | None = None) -> Integers:
    """The speaker of each step of speech: from `fewest` to `most` of them, as far as there is speech for so many."""
    settings = completed(settings, features.streams)
    weights = stream_weights(settings)
    mixtures = Mixtures(features.streams, weights)
    if settings.method == "hmm-gmm":
        return hmm_gmm.cluster(mixtures, len(features.speech.steps), steps_in(settings.min_turn_seconds), fewest, most)
    chunks = chunks_of(features.speech, settings)
    hierarchy = Hierarchy(combined_posteriors(features.streams, weights, chunks), chunks, settings)
    count = max(fewest, hierarchy.count(settings))
    return hierarchy.labels(min(count, most or count), mixtures, fewest)
