"""Whatever a device or a slow machine loses, the audio after it keeps its true time."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from live_aib.audio.continuity import Backlog, LossDetector
from live_aib.audio.source import Lost

RATE, SIZE = 1000, 50


def block(number):
    """A block whose samples say when they were captured."""
    return np.arange(number * SIZE, (number + 1) * SIZE, dtype=np.float32)[:, None]


def detect(arrivals):
    detector = LossDetector(RATE)
    found = [item for number, now, loss in arrivals for item in detector.arrive(block(number), now, loss)]
    return found + detector.release()


def worst_time_error(items):
    position, worst = 0, 0.0
    for item in items:
        worst = worst if isinstance(item, Lost) else max(worst, abs(item[0, 0] - position) / RATE)
        position += item.samples if isinstance(item, Lost) else len(item)
    return worst


@pytest.mark.parametrize(("missing", "loss"), [(2, "overflow"), (60, "overflow"), (60, None), (72_000, "unplugged")])
def test_a_loss_is_measured_by_the_clock(missing, loss):
    jitter = np.random.default_rng(0).uniform(0, 0.03, 200)
    numbers = [*range(100), *range(100 + missing, 200 + missing)]
    found = detect(
        (n, n * 0.05 + late, loss if n == numbers[100] else None) for n, late in zip(numbers, jitter, strict=True)
    )
    assert [item.reason for item in found if isinstance(item, Lost)] == [loss or "overflow"]
    assert len(found) == 201
    assert worst_time_error(found) < 0.01


@pytest.mark.parametrize("pace", [1, 0.9999, 1.0005])
def test_bursts_and_clock_drift_are_no_loss(pace):
    bursts = [(n, (n // 40 + 1) * 2.0 * pace, None) for n in range(40_000)]
    assert not any(isinstance(item, Lost) for item in detect(bursts))


def test_a_buffer_that_empties_after_a_stall_is_not_counted_as_lost():
    # The process stands still from 5 s to 15 s, and a sound server keeps the last 4 s for it.
    arrivals = [(n, n * 0.05, None) for n in range(100)] + [(n, max(15, n * 0.05), None) for n in range(220, 400)]
    found = detect(arrivals)
    assert [item for item in found if isinstance(item, Lost)] == [Lost(pytest.approx(6 * RATE, abs=10), "overflow")]
    assert worst_time_error(found) < 0.01


def test_an_absence_reported_in_parts_adds_up():
    detector = LossDetector(RATE)
    found = detector.arrive(block(0), 0.0) + detector.absent(15.0, "unplugged") + detector.absent(30.0, "unplugged")
    found += detector.arrive(block(700), 35.0, "unplugged") + detector.release()
    assert len(found) == 5
    assert worst_time_error(found) < 0.002


@settings(deadline=None, derandomize=True, database=None, max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 900), st.integers(0, 30), st.booleans()), max_size=6))
def test_the_backlog_is_bounded_and_keeps_times_true(plan):
    backlog, taken, number = Backlog(RATE), [], 0
    for puts, takes, lose in [*plan, (500, 99, False)]:
        for _ in range(puts):
            backlog.put(Lost(SIZE, "overflow") if lose and number % 97 == 0 else block(number))
            number += 1
            assert backlog.seconds <= 20
        taken += [item for _ in range(takes) if (item := backlog.take()) is not None]
    assert worst_time_error(taken) == 0
    assert taken[-1][-1, 0] == number * SIZE - 1
    assert any(isinstance(item, Lost) and item.reason == "too slow" for item in taken)
