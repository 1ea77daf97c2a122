"""Guards on the demo meeting, which no model was fitted on. Each bound leaves a few points of room."""

import numpy as np
import pytest
import soxr

from live_aib import Diarizer, Speaker, demo
from live_aib.archive.labels import Label, read_rttm
from live_aib.archive.metric import believed_live, count_errors
from live_aib.timeline import Timeline
from tools.training.noises import draw_noise

RATE = 16_000
REFERENCE = read_rttm(demo.REFERENCE)["meeting"]


def run(audio, rate=RATE, **settings):
    diarizer = Diarizer(audio.shape[1], rate, **settings)
    return diarizer.push(audio) + diarizer.flush()


def labels(events):
    return [Label(turn.start, turn.end, turn.speaker) for turn in Timeline(events).turns]


def error(found, reference=REFERENCE):
    speech, *wrong = count_errors(reference, found)
    return sum(wrong) / speech


def speakers(events):
    return {label.speaker for label in labels(events)}


def test_the_array_is_labelled_well_live_and_better_in_the_end(demo_events):
    assert error(believed_live(demo_events, 1.0)) < 0.15
    assert error(labels(demo_events)) < 0.06
    assert {event.speaker for event in demo_events if isinstance(event, Speaker)} == {"S1", "S2", "S3"}


def test_simultaneous_speakers_are_both_reported(demo_events):
    for moment in (17.8, 26.0):
        assert sum(label.start < moment < label.end for label in labels(demo_events)) == 2


def test_each_talker_is_announced_within_three_seconds(demo_events):
    for speaker, talker in (("S1", "talker0"), ("S2", "talker1"), ("S3", "talker2")):
        announced = min(event.at for event in demo_events if isinstance(event, Speaker) and event.speaker == speaker)
        assert 0 < announced - min(label.start for label in REFERENCE if label.speaker == talker) <= 3


def test_bearings_point_at_the_seats(demo_events):
    assert list(Timeline(demo_events).bearings.values()) == pytest.approx(demo.BEARINGS, abs=8)


def test_one_microphone_tells_the_voices_apart(demo_audio):
    events = run(demo_audio[:, :1])
    assert len(speakers(events)) == 3
    assert error(labels(events)) < 0.12


def test_voices_keep_their_labels_when_the_array_is_turned(demo_audio):
    turned = np.concatenate([demo_audio[: 30 * RATE], np.roll(demo_audio[30 * RATE :], 1, axis=1)])
    events = run(turned)
    assert len(speakers(events)) == 3
    assert error(labels(events)) < 0.12


@pytest.mark.parametrize("rate", [8_000, 44_100])
def test_other_rates_are_labelled_as_well(demo_audio, rate):
    assert error(labels(run(soxr.resample(demo_audio, RATE, rate), rate, latency=6))) < 0.09


@pytest.mark.parametrize(
    "settings",
    [{"extra_streams": ("modulation", "fdlp")}, {"count_rule": "nmi"}, {"count_rule": "mdl"}, {"latency": 0.4}],
    ids=str,
)
def test_the_optional_settings_find_the_three_talkers(demo_audio, settings):
    events = run(demo_audio[: 30 * RATE], **{"latency": 6, **settings})
    assert error(labels(events), [label for label in REFERENCE if label.end < 30]) < 0.2


@pytest.mark.parametrize(("asked", "found"), [(1, 1), (2, 2), ("1-2", 2), ("2-8", 3), (3, 3)])
def test_a_given_head_count_holds(demo_audio, asked, found):
    events, timeline = run(demo_audio[: 36 * RATE], speakers=asked, latency=6), Timeline()
    assert len(speakers(events)) == found
    for event, following in zip(events, [*events[1:], None], strict=True):
        timeline.apply(event)
        if not following or following.at > event.at:
            assert len({turn.speaker for turn in timeline.turns}) <= found


@pytest.mark.parametrize("seed", [1234, 1, 2])
@pytest.mark.parametrize("channels", [1, 4])
def test_silence_fans_and_clatter_create_no_speaker(demo_audio, channels, seed):
    rng = np.random.default_rng(seed)
    fan = np.cumsum(rng.normal(0, 1e-4, (20 * RATE, 1)), axis=0) + rng.normal(0, 1e-3, (20 * RATE, channels))
    clatter = rng.normal(0, 1e-3, (40 * RATE, channels))
    for second in range(2, 36, 3):
        noise = draw_noise(demo_audio[RATE : 6 * RATE, 0], rng)[: 4 * RATE]
        clatter[second * RATE :][: len(noise)] += 0.03 * noise[:, None]
    events = run(np.concatenate([np.zeros((5 * RATE, channels)), fan, clatter]))
    assert not [event for event in events if isinstance(event, Speaker)]


def test_a_long_break_loses_nobody(demo_audio):
    room_tone = np.tile(demo_audio[: RATE // 2], (2 * 70, 1))
    audio = np.concatenate([demo_audio[: 30 * RATE], room_tone, demo_audio[30 * RATE :]])
    later = [Label(start + 70 * (start > 30), end + 70 * (start > 30), who) for start, end, who in REFERENCE]
    events = run(audio, horizon_seconds=30)
    assert speakers(events) == {"S1", "S2", "S3"}
    assert error(labels(events), later) < 0.08


def test_a_sound_that_is_played_again_and_again_is_nobody(demo_audio):
    jingle = np.pad(np.roll(demo_audio[14 * RATE :][: RATE // 2], 2, axis=1), ((RATE, 3 * RATE // 2), (0, 0)))
    jingle += np.tile(demo_audio[: RATE // 2], (6, 1))
    events = run(np.concatenate([demo_audio[: int(12.5 * RATE)], np.tile(jingle, (10, 1))]), latency=6)
    assert speakers(events) == {"S1", "S2"}
