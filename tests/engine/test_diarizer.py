"""What the engine promises of its events, whatever their accuracy."""

import numpy as np
import pytest
import soxr
from threadpoolctl import threadpool_info, threadpool_limits

from live_aib import Diarizer, Gap, LiveAibError, Retract, Speaker, Turn
from live_aib.timeline import Timeline

RATE = 16_000


def feed(diarizer, blocks):
    return [event for block in blocks for event in diarizer.push(block)] + diarizer.flush()


@pytest.mark.parametrize("rate", [16_000, 44_100, 11_025])
def test_block_sizes_change_nothing(demo_audio, rate):
    audio = soxr.resample(demo_audio[: 10 * RATE], RATE, rate)
    cuts = np.sort(np.random.default_rng(rate).integers(len(audio), size=60))
    whole = feed(Diarizer(4, rate), [audio])
    assert Timeline(whole).turns
    assert feed(Diarizer(4, rate), np.split(audio, [0, *cuts, *cuts[-1:]])) == whole


def test_no_event_uses_later_audio(demo_audio, demo_events):
    early = [event for event in Diarizer(4).push(demo_audio[: 20 * RATE]) if isinstance(event, Turn | Retract)]
    assert early == [event for event in demo_events if isinstance(event, Turn | Retract) and event.at <= 20]
    assert all(event.end <= event.at for event in early if isinstance(event, Turn))


def test_the_caller_may_reuse_its_buffer(demo_audio):
    def reused(buffer):
        for block in demo_audio[: 8 * RATE].reshape(-1, *buffer.shape):
            buffer[:] = block
            yield buffer

    assert feed(Diarizer(4), reused(np.empty((8000, 4), np.float32))) == feed(Diarizer(4), [demo_audio[: 8 * RATE]])


def test_events_are_consistent_at_every_moment(demo_events):
    timeline, at = Timeline(), 0.0
    for event in demo_events:
        assert event.at >= at
        if isinstance(event, Turn):
            assert event.speaker in timeline.speakers
            assert 0 <= event.start < event.end
        at = event.at
        timeline.apply(event)
    assert not timeline.speaking


def test_the_last_words_are_flushed(demo_audio):
    turns = Timeline(feed(Diarizer(4), [demo_audio[: int(4.23 * RATE)]])).turns
    assert (turns[-1].end, turns[-1].open) == (4.23, False)


def test_a_gap_keeps_times_true_and_speakers_the_same(demo_audio):
    diarizer, start, end = Diarizer(4), int(21.93 * RATE), int(31.27 * RATE)
    events = diarizer.push(demo_audio[:start]) + diarizer.skip(end - start, "unplugged")
    assert events[-1] == Gap(at=31.27, start=21.93, end=31.27, reason="unplugged")
    assert not Timeline(events).speaking
    timeline = Timeline(events + feed(diarizer, [demo_audio[end:]]))
    assert not [turn for turn in timeline.turns if turn.start < 31.27 and turn.end > 21.93]
    for moment, speaker in ((33, "S1"), (38, "S2"), (42, "S3")):
        assert [turn.speaker for turn in timeline.turns if turn.start < moment < turn.end] == [speaker]


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_many_small_gaps_are_survived(demo_audio, rate):
    rng, diarizer, events = np.random.default_rng(0), Diarizer(4, rate), []
    audio = soxr.resample(demo_audio[: 12 * RATE], RATE, rate)
    for index, piece in enumerate(np.split(audio, np.sort(rng.integers(len(audio), size=60)))):
        events += diarizer.skip(len(piece)) if index % 3 == 0 else diarizer.push(piece)
    timeline = Timeline(events + diarizer.flush())
    assert timeline.turns
    assert diarizer.seconds == 12
    for gap in timeline.gaps:
        assert not [turn for turn in timeline.turns if turn.start < gap.end - 2e-3 and turn.end > gap.start + 2e-3]


@pytest.mark.parametrize("samples", [0, 1, 799, 1600, 8001])
def test_hardly_any_audio_gives_an_empty_timeline(samples):
    assert feed(Diarizer(2, 48_000), [np.random.default_rng(0).normal(0, 0.1, (samples, 2))]) == []


def test_level_offset_and_sample_type_do_not_matter(demo_audio):
    def spans(audio):
        return np.array([(turn.start, turn.end) for turn in Timeline(feed(Diarizer(4, latency=6), [audio])).turns])

    audio = demo_audio[: 13 * RATE]
    for changed in (audio * 1e-4, audio.astype(np.float64) + 0.3, np.rint(audio * 32768).astype(np.int16)):
        assert spans(changed) == pytest.approx(spans(audio), abs=0.1)


def test_a_mono_block_may_be_flat(demo_audio):
    assert feed(Diarizer(1), [demo_audio[: 4 * RATE, 0]]) == feed(Diarizer(1), [demo_audio[: 4 * RATE, :1]])


@pytest.mark.parametrize(
    "block", [np.zeros((4, 100)), np.zeros(100), np.full((9, 4), np.nan), np.full((9, 4), np.inf), [["a"] * 4]]
)
def test_a_bad_block_is_refused_and_changes_nothing(block):
    diarizer = Diarizer(4)
    with pytest.raises(LiveAibError, match="block"):
        diarizer.push(block)
    assert diarizer.seconds == 0


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"channels": 0}, "channels"),
        ({"channels": 1.5}, "channels"),
        ({"channels": 1, "rate": 100}, "rate"),
        ({"channels": 1, "latency": 0}, "latency"),
        ({"channels": 1, "speakers": "5-2"}, "speakers"),
        ({"channels": 1, "latncy": 1}, "latncy"),
        ({"channels": 3, "geometry": [(0, 0), (1, 0)]}, "geometry"),
        ({"channels": 1, "model_dir": "no-such-folder"}, "no-such-folder holds no"),
    ],
)
def test_a_bad_setting_is_named(arguments, named):
    with pytest.raises(LiveAibError, match=named):
        Diarizer(**arguments)


def test_a_flushed_session_takes_no_more():
    diarizer = Diarizer(1)
    assert diarizer.flush() == diarizer.flush() == []
    with pytest.raises(LiveAibError, match="flushed"):
        diarizer.push(np.zeros(10))


def test_what_is_held_stops_growing_beyond_the_horizon(demo_audio):
    diarizer, events, held = Diarizer(2, horizon_seconds=30, latency=6), [], []
    for _ in range(4):
        events += diarizer.push(demo_audio[:, :2])
        tracker = diarizer._tracker
        held.append((len(tracker.ticks), len(tracker.memory.chunks), len(tracker.memory)))
    assert (np.max(held, axis=0) <= (550, 70, 65)).all()
    assert len({event.speaker for event in events if isinstance(event, Speaker)}) == 3
    assert Timeline(events + diarizer.flush()).turns[0].start < 1


def test_blas_is_held_to_one_thread_only_while_the_engine_computes(demo_audio):
    def fewest_threads():
        return min(library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas")

    inside, diarizer = set(), Diarizer(4)
    diarizer._tracker.step = lambda *_: inside.add(fewest_threads()) or []
    with threadpool_limits(2):
        diarizer.push(demo_audio[:16_000])
        assert (inside, fewest_threads()) == ({1}, 2)
