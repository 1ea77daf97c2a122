"""What is measured on one meeting, and how meetings are summed up in groups."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from live_aib.archive.labels import Label
from live_aib.archive.metric import Errors, believed_live, count_errors
from live_aib.events import Event, Speaker
from live_aib.kernels.jit import Booleans
from live_aib.timeline import Timeline

LATENCY = 1.0
_CELLS = 100  # in a second


@dataclass(frozen=True)
class Figures:
    live: Errors
    final: Errors
    talkers: int
    found: int
    announced: int
    waits: list[float]  # for each talker, seconds of their speech before they were announced; inf if never
    withdrawn: float  # the share of the time labelled live that the final timeline gives to others only

    @classmethod
    def of(cls, reference: Sequence[Label], events: list[Event]) -> "Figures":
        timeline, live = Timeline(events), believed_live(events, LATENCY)
        final = [Label(turn.start, turn.end, turn.speaker) for turn in timeline.turns]
        announced = {event.speaker: event.at for event in reversed(events) if isinstance(event, Speaker)}
        talkers, speakers = sorted({label.speaker for label in reference}), list(announced)
        cells = int(_CELLS * max(label.end for label in (*reference, *live, *final))) + 1
        true, said = _grid(reference, talkers, cells), _grid(live, speakers, cells)
        stands = _grid(final, speakers, cells)
        shared, waits = true.astype(np.float32) @ stands.T, [np.inf] * len(talkers)
        for talker, speaker in zip(*linear_sum_assignment(-shared), strict=True):
            if shared[talker, speaker]:
                at = min(at for who, at in announced.items() if timeline.resolve(who) == speakers[speaker])
                waits[talker] = true[talker, : int(at * _CELLS)].sum() / _CELLS
        return cls(
            count_errors(reference, live),
            count_errors(reference, final),
            len(talkers),
            len({label.speaker for label in final}),
            len(announced),
            waits,
            (said & ~stands & (stands & ~said).any(axis=0)).sum() / max(1, said.sum()),
        )


def by_group(meetings: dict[str, Figures]) -> dict[str, list[Figures]]:
    """A name's first word is its group."""
    groups = defaultdict(list)
    for name, figures in meetings.items():
        groups[name.split("-")[0]].append(figures)
    return groups


def percent(errors: Iterable[Errors], *parts: str) -> str:
    """The mean error rate, each meeting with the same weight, or only these `parts` of it."""
    parts = parts or ("missed", "false_alarm", "confusion")
    return f"{100 * np.mean([sum(getattr(one, part) for part in parts) / one.speech for one in errors]):.1f}"


def exact_counts(meetings: Sequence[Figures]) -> str:
    return f"{sum(one.found == one.talkers for one in meetings)} of {len(meetings)}"


def _grid(labels: Iterable[Label], names: list[str], cells: int) -> Booleans:
    grid = np.zeros((len(names), cells), bool)
    for start, end, name in labels:
        grid[names.index(name), int(start * _CELLS) : int(end * _CELLS)] = True
    return grid
