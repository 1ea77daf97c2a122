"""The diarization error of one recording, counted by pyannote.metrics.

Its cost grows with the square of the number of turns. The error depends only on how long each combination of true
and found speakers lasts, so it is given those combinations, laid end to end, in place of the turns.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from live_aib.archive.labels import Label
from live_aib.events import Event, Retract, Turn
from live_aib.extras import require

with require("score"):
    from pyannote.core import Annotation, Segment
    from pyannote.metrics.identification import IdentificationErrorRate
    from pyannote.metrics.matcher import HungarianMapper

Voices = frozenset[str]
Piece = tuple[Iterable[str], Iterable[str], float]  # true speakers, found speakers, seconds
_PIECES_AT_ONCE = 64


class Errors(NamedTuple):
    """Seconds of speaker time: in the reference, and wrong in each way."""

    speech: float = 0.0
    missed: float = 0.0
    false_alarm: float = 0.0
    confusion: float = 0.0


def count_errors(
    reference: Sequence[Label], output: Sequence[Label], regions: Sequence[Label] | None = None, collar: float = 0.0
) -> Errors:
    """Errors within `regions` (None: everywhere), but for `collar` seconds each side of every reference boundary.

    As in NIST's md-eval, speakers are matched before the collars are taken out.
    """
    collars = [Label(edge - collar, edge + collar) for turn in reference for edge in (turn.start, turn.end) if collar]
    lasting = _combinations(reference, output, [Label(0.0, math.inf)] if regions is None else regions, collars)
    matched = _match_speakers(lasting)
    pieces = [
        ([f"true {who}" for who in true], [f"true {matched[who]}" if who in matched else "" for who in found], seconds)
        for (true, found, in_collar), seconds in lasting.items()
        if not in_collar
    ]
    metric = IdentificationErrorRate()
    for first in range(0, len(pieces), _PIECES_AT_ONCE):
        true_turns, found_turns = _end_to_end(pieces[first : first + _PIECES_AT_ONCE])
        metric(true_turns, found_turns, uem=true_turns.get_timeline().union(found_turns.get_timeline()))
    return Errors(*(float(metric[part]) for part in ("total", "missed detection", "false alarm", "confusion")))


def believed_live(events: Iterable[Event], latency: float) -> list[Label]:
    """Each instant as it stood for a subscriber once `latency` more seconds had been heard."""
    believed: list[Label] = []
    current: dict[int, Turn] = {}  # the turns that reach past `settled`
    settled = 0.0

    def settle(until: float) -> None:
        for turn in list(current.values()):
            if (start := max(turn.start, settled)) < (end := min(turn.end, until)):
                believed.append(Label(start, end, turn.speaker))
            if turn.end <= until:
                del current[turn.id]

    for event in events:
        if event.at - latency > settled:
            settle(event.at - latency)
            settled = event.at - latency
        if isinstance(event, Turn):
            current[event.id] = event
        elif isinstance(event, Retract):
            current.pop(event.id, None)
    settle(math.inf)
    return believed


def _combinations(
    reference: Sequence[Label], output: Sequence[Label], regions: Sequence[Label], collars: Sequence[Label]
) -> dict[tuple[Voices, Voices, bool], float]:
    """Seconds within `regions` for each (true speakers, found speakers, inside a collar) in which anybody speaks."""
    layers = (reference, output, regions, collars)
    edges = sorted(
        (time, layer, label.speaker, step)
        for layer, labels in enumerate(layers)
        for label in labels
        if label.start < label.end
        for time, step in ((label.start, 1), (label.end, -1))
    )
    true, found, in_region, in_collar = active = [Counter[str]() for _ in layers]
    lasting: dict[tuple[Voices, Voices, bool], float] = defaultdict(float)
    previous = 0.0
    for time, layer, speaker, step in edges:
        if time > previous and in_region and (true or found):
            lasting[frozenset(true), frozenset(found), bool(in_collar)] += time - previous
        previous = time
        active[layer][speaker] += step
        if not active[layer][speaker]:
            del active[layer][speaker]
    return lasting


def _match_speakers(lasting: dict[tuple[Voices, Voices, bool], float]) -> dict[str, str]:
    """The true speaker for each found one that has any, so that they share as much time as possible."""
    shared: dict[tuple[str, str], float] = defaultdict(float)
    for (true, found, _), seconds in lasting.items():
        for pair in product(true, found):
            shared[pair] += seconds
    true_turns, found_turns = _end_to_end(([true], [found], seconds) for (true, found), seconds in shared.items())
    return dict(HungarianMapper()(found_turns, true_turns))


def _end_to_end(pieces: Iterable[Piece]) -> tuple[Annotation, Annotation]:
    true_turns, found_turns, start = Annotation(), Annotation(), 0.0
    for true, found, seconds in pieces:
        for turns, speakers in ((true_turns, true), (found_turns, found)):
            for track, speaker in enumerate(speakers):
                turns[Segment(start, start + seconds), track] = speaker
        start += seconds
    return true_turns, found_turns
