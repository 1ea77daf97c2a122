"""The turn book against a plain grid of who speaks when."""

from itertools import pairwise

import numpy as np
import pytest

from live_aib import Merge, Retract, Speaker
from live_aib.engine.clustering.memory import NOBODY
from live_aib.engine.clustering.roster import Roster
from live_aib.engine.labelling.turns import TurnBook
from live_aib.timeline import Timeline


def runs(row, offset=0):
    edges = np.flatnonzero(np.diff(row, prepend=False, append=False)) + offset
    return [(float(start), float(end)) for start, end in edges.reshape(-1, 2)]


def spans_of(timeline, speaker):
    return [(turn.start, turn.end) for turn in timeline.turns if turn.speaker == speaker]


@pytest.mark.parametrize("seed", range(30))
def test_the_events_rebuild_any_series_of_rewrites_and_a_merge(seed):
    rng, book, timeline = np.random.default_rng(seed), TurnBook(), Timeline()
    grid = np.zeros((2, 40), bool)
    grid[:, 0] = True

    def publish():
        for event in book.take_events():
            timeline.apply(event)
            for speaker in timeline.speakers:
                assert all(a[1] <= b[0] for a, b in pairwise(spans_of(timeline, speaker)))

    for speaker in range(2):
        book.rewrite(speaker, (0, 1), [(0, 1)], 0)
    for _ in range(25):
        speaker, (start, end) = rng.integers(2), np.sort(rng.choice(41, 2, replace=False))
        grid[speaker, start:end] = rng.random(end - start) < 0.6
        book.rewrite(speaker, (float(start), float(end)), runs(grid[speaker, start:end], start), 0)
        publish()
        assert [spans_of(timeline, "S1"), spans_of(timeline, "S2")] == [runs(row) for row in grid]
    book.merge(1, into=0)
    publish()
    assert timeline.speakers == ["S1"]
    assert [(turn.start, turn.end) for turn in timeline.turns] == runs(grid.any(axis=0))


def test_a_small_correction_is_no_news():
    book = TurnBook()
    book.rewrite(0, (0, 9), [(1, 4)], 0.15)
    book.take_events()
    book.rewrite(0, (0, 9), [(1.1, 3.9)], 0.15)
    assert book.take_events() == []
    book.rewrite(0, (0, 9), [(1.1, 3.5)], 0.15)
    assert [(turn.id, turn.end) for turn in book.take_events()] == [(1, 3.5)]


def test_an_id_is_never_used_again():
    book = TurnBook()
    book.rewrite(0, (0, 9), [(1, 4)], 0)
    book.withdraw(0)
    book.merge(5, into=6)  # neither was ever published
    book.rewrite(1, (0, 9), [(1, 4)], 0)
    events = book.take_events()
    assert [event.speaker for event in events if isinstance(event, Speaker)] == ["S1", "S2"]
    assert [type(event) for event in events if isinstance(event, Retract | Merge)] == [Retract]


def test_labels_stay_with_the_people_who_have_most_of_their_speech():
    roster, ticks = Roster(), np.array([50.0, 5, 30, 20])
    owners = roster.match(np.array([0, 0, 1, 2]), np.full(4, NOBODY), ticks).owners
    changes = roster.match(np.array([1, 2, 0, 0]), owners, ticks)
    assert changes.owners.tolist() == [0, 3, 1, 1]
    assert (changes.new, changes.gone) == ([3], {2: 1})
