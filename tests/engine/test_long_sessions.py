"""What keeps the fifth hour like the first: a bounded memory, and evidence that does not pile up."""

from itertools import pairwise

import numpy as np
import pytest

from live_aib import Diarizer
from live_aib.engine.clustering.evidence import Evidence
from live_aib.engine.clustering.memory import Memory, membership
from live_aib.engine.describing.chunks import Chunk, unit
from live_aib.engine.rolling import Rolling
from live_aib.engine.ticks import TICK_RATE
from live_aib.timeline import Timeline

MINUTE = 60 * TICK_RATE
RATE = 16_000


def empty_memory(ticks, rng):
    table = Rolling()
    table.append(local=rng.random((ticks, 2, 6), np.float32), live_pairs=np.ones((ticks, 1), bool))
    return Memory(table)


def random_chunk(start, rng, length=10):
    views = {name: unit(1 + rng.standard_normal(16, np.float32)) for name in ("voice", "adapted", "place")}
    return Chunk(np.arange(start, start + length), rng.integers(3), views, np.full(4, 0.25), np.ones(4, np.float32))


def evidence_on(starts, labels):
    rng = np.random.default_rng(0)
    memory = empty_memory(max(starts) + MINUTE, rng)
    for start in starts:
        memory.add(random_chunk(start, rng))
    return Evidence.gather(memory, memory.products()).pooled(np.array(labels))


@pytest.mark.parametrize("seed", range(3))
def test_encounters_are_the_same_however_groups_are_folded_and_chunks_forgotten(seed):
    rng = np.random.default_rng(seed)
    starts = np.cumsum(rng.integers(10, 25, 200))
    chunks, talkers = [random_chunk(start, rng) for start in starts], np.arange(200) % 3
    whole, piecemeal = (empty_memory(starts[-1] + 20, np.random.default_rng(seed)) for _ in range(2))
    for chunk in chunks:
        whole.add(chunk)
    for first, end in pairwise(range(0, 201, 20)):
        for chunk in chunks[first:end]:
            piecemeal.add(chunk)
        piecemeal.encounters.tables(len(piecemeal))
        piecemeal.fold(np.concatenate([np.arange(len(piecemeal) - 20), talkers[first:end]]))
        piecemeal.forget_before(starts[end - 1] - MINUTE)

    links, company, heard = whole.encounters.tables(200)
    pool = membership(talkers)
    expected = pool @ links @ pool.T, pool @ company @ pool.T, pool @ heard
    for found, table in zip(piecemeal.encounters.tables(3), expected, strict=True):
        np.testing.assert_allclose(found, table, rtol=1e-5)
    presence = 10 * pool @ (starts[:, None] // 150 == np.arange(starts[-1] // 150 + 1))
    np.testing.assert_allclose(expected[1], presence @ presence.T)


def test_a_trickle_weighs_as_its_busiest_ten_minutes_and_a_rare_talker_as_their_longest_say():
    trickle = list(range(0, 300 * MINUTE, 10 * MINUTE))
    rare = [hour * 60 * MINUTE + 20 * second + 100 for hour in (1, 4) for second in range(8)]
    starts, labels = zip(*sorted([(start, 0) for start in trickle] + [(start, 1) for start in rare]), strict=True)
    evidence = evidence_on(starts, labels)
    tempered = evidence.tempered()
    assert tempered.ticks == pytest.approx([10, 80])
    assert np.diagonal(tempered.likeness, axis1=1, axis2=2)[:, 0] == pytest.approx(1)  # as of one chunk
    assert not tempered.repeats().any()
    assert tempered.likeness[:, 0, 1] == pytest.approx(evidence.likeness[:, 0, 1])


def test_ten_minutes_are_not_tempered():
    evidence = evidence_on(range(0, 10 * MINUTE - 10, 200), [0, 1] * 15)
    assert evidence.tempered() is evidence


def test_a_quarter_of_an_hour_keeps_its_speakers_and_a_bounded_memory(demo_audio):
    """The third talker is heard in the first minute only."""
    rng, diarizer, groups = np.random.default_rng(0), Diarizer(4, latency=6), []
    timeline = Timeline(diarizer.push(demo_audio))
    while diarizer.seconds < 900:
        for event in diarizer.push(demo_audio[rng.integers(RATE // 2) : int(12.5 * RATE)]):
            timeline.apply(event)
        groups.append(len(diarizer._tracker.memory))
    assert {turn.speaker for turn in timeline.turns} == {"S1", "S2", "S3"}
    assert max(groups) < 70
