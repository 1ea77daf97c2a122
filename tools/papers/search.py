"""Speaker error over a grid of stream weights and thresholds, and the point at which its smoothed version is least."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from msgspec.structs import replace

from live_aib.errors import LiveAibError
from live_aib.kernels.jit import Floats
from live_aib.papers.estimates import wanted_streams
from live_aib.papers.ib import Hierarchy, chunks_of
from live_aib.papers.mixtures import Mixtures
from live_aib.papers.relevance import posteriors
from live_aib.papers.systems import label
from live_aib.settings.papers import PaperSettings
from tools.papers.meetings import Meeting

THRESHOLDS = {"nmi": np.arange(10, 81) / 100, "mdl": np.geomspace(2, 32, 33).round(1)}
THRESHOLD_NAMES = {"nmi": "nmi_threshold", "mdl": "mdl_draws"}

_WEIGHT_SPREAD = 0.5  # grid steps; the standard deviations of the Gaussian that smooths the error
_THRESHOLD_SPREAD = 1.5


def weight_grid(streams: int, divisions: int) -> Floats:
    """All weights (points, streams) that are positive multiples of 1 / `divisions` and add up to 1."""
    points = [parts for parts in product(range(1, divisions + 1), repeat=streams) if sum(parts) == divisions]
    return np.array(points) / divisions


def default_divisions(settings: PaperSettings) -> int:
    """Tenths, but sixths where that would take hours: HMM/GMM is slow, and many streams make many points."""
    return 6 if settings.method == "hmm-gmm" and len(wanted_streams(settings)) > 2 else 10


def smoothed(errors: Floats, positions: Floats, spread: float) -> Floats:
    """Each row of `errors` as a Gaussian-weighted mean of the rows, which lie at `positions` (rows, dimensions)."""
    kernel = np.exp(-0.5 * ((positions[:, None] - positions) ** 2).sum(axis=2) / spread**2)
    means: Floats = kernel / kernel.sum(axis=1, keepdims=True) @ errors
    return means


def estimate(meetings: Sequence[Meeting], settings: PaperSettings, divisions: int) -> tuple[PaperSettings, float]:
    """`settings` with the weights and thresholds of least smoothed speaker error, and that error."""
    streams = wanted_streams(settings)
    meetings = [meeting for meeting in meetings if set(streams) <= set(meeting.features.streams)]
    if not meetings:
        raise LiveAibError("the tdoa stream needs two working microphones, which no recording has; choose --streams")
    grid = weight_grid(len(streams), divisions)
    settings = replace(settings, streams=streams, weights=())
    if settings.method == "hmm-gmm":
        errors = np.mean([errors_by_weights(meeting, settings, grid) for meeting in meetings], axis=0)
        errors = smoothed(errors, grid * divisions, _WEIGHT_SPREAD * np.sqrt(2))
        return replace(settings, weights=tuple(grid[errors.argmin()].round(3).tolist())), float(errors.min())
    surfaces = [_ib_errors(meeting, settings, grid) for meeting in meetings]
    smooth = {}
    for rule, values in THRESHOLDS.items():
        errors = np.mean([surface[rule] for surface in surfaces], axis=0)
        errors = smoothed(errors, grid * divisions, _WEIGHT_SPREAD * np.sqrt(2))  # neighbours lie √2 apart
        smooth[rule] = smoothed(errors.T, np.arange(len(values), dtype=float)[:, None], _THRESHOLD_SPREAD).T
    best = smooth[settings.count_rule].min(axis=1).argmin()
    thresholds = {THRESHOLD_NAMES[rule]: float(THRESHOLDS[rule][smooth[rule][best].argmin()]) for rule in THRESHOLDS}
    found = replace(settings, weights=tuple(grid[best].round(3).tolist()), **thresholds)
    return found, float(smooth[settings.count_rule].min())


def errors_by_weights(meeting: Meeting, settings: PaperSettings, grid: Floats) -> list[float]:
    """The speaker error at each point of `grid`."""
    return [meeting.error(label(meeting.features, replace(settings, weights=tuple(point)))) for point in grid.tolist()]


def _ib_errors(meeting: Meeting, settings: PaperSettings, grid: Floats) -> dict[str, Floats]:
    """For each count rule, the error (points, thresholds). Posteriors and each level of a hierarchy are shared."""
    features, chunks = meeting.features, chunks_of(meeting.features.speech, settings)
    parts = np.array([posteriors(name, features.streams[name], chunks) for name in settings.streams])
    too_many = 3 * meeting.error.speakers + 2  # from here on levels are hopeless and slow; they count as all wrong
    rows: dict[str, list[list[float]]] = {rule: [] for rule in THRESHOLDS}
    for point in grid:
        hierarchy = Hierarchy(np.tensordot(point.astype(np.float32), parts, 1), chunks, settings)
        mixtures = Mixtures(features.streams, dict(zip(settings.streams, point, strict=True)))
        known = {too_many: 100.0}
        for rule, values in THRESHOLDS.items():
            rules = (replace(settings, count_rule=rule, **{THRESHOLD_NAMES[rule]: value}) for value in values)
            counts = [min(hierarchy.count(one), too_many) for one in rules]
            known |= {count: meeting.error(hierarchy.labels(count, mixtures)) for count in set(counts) - set(known)}
            rows[rule].append([known[count] for count in counts])
    return {rule: np.array(errors) for rule, errors in rows.items()}
