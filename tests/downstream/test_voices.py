"""Each speaker's audio, from an array whose delays and noise are known."""

import numpy as np
import pytest
import soundfile
import soxr

from live_aib import LiveAibError, Timeline
from live_aib.cli.main import main
from tests.downstream.sessions import session_start, write_session

RATE = 16_000
TURNS = [("S1", 1.0, 6.0), ("S2", 7.0, 12.5), ("S1", 14.0, 17.7)]
DELAYS = {"S1": (0, 3, 7, -4, 2, -6), "S2": (0, -5, -2, 6, -7, 4)}


@pytest.fixture(scope="module")
def speech(demo_audio):
    return demo_audio[: round(17.9 * RATE), 0]


@pytest.fixture(scope="module")
def array(speech):
    noise = np.random.default_rng(0).normal(0, 0.3 * speech.std(), (len(speech), 6))
    for speaker, start, end in TURNS:
        span = slice(round(start * RATE), round(end * RATE))
        noise[span] += np.column_stack([np.roll(speech, delay)[span] for delay in DELAYS[speaker]])
    return noise


def session_of(folder, audio, rate=RATE, channels=(), names=None):
    soundfile.write(folder / "array.wav", audio, rate, "FLOAT")
    return write_session(folder / "session", TURNS, names, session_start([folder / "array.wav"], channels))


def decibels(heard, clean):
    """Signal to noise at the best gain and a lag of a few samples."""
    likeness = max(np.corrcoef(heard, np.roll(clean, lag))[0, 1] ** 2 for lag in range(-8, 9))
    return 10 * np.log10(likeness / (1 - likeness))


@pytest.mark.parametrize("fault", [None, "48 kHz", "quiet and offset", "dead first microphone", "inverted"])
def test_a_track_is_cleaner_than_a_microphone_and_holds_one_speaker(tmp_path, speech, array, fault):
    audio = {
        "48 kHz": lambda: soxr.resample(array, RATE, 48_000),
        "quiet and offset": lambda: array * 1e-3 + 1e-3,
        "dead first microphone": lambda: array * [0, 1, 1, 1, 1, 1],
        "inverted": lambda: array * [1, 1, -1, 1, 1, 1],
    }.get(fault, lambda: array)()
    session = session_of(tmp_path, audio, 48_000 if fault == "48 kHz" else RATE)
    assert main(["export", str(session), "--format", "audio", "--out", str(tmp_path / "out")]) == 0
    for speaker in DELAYS:
        track, rate = soundfile.read(tmp_path / "out" / f"{speaker}.wav")
        assert (rate, len(track), round(np.abs(track).max(), 1)) == (RATE, round(18.7 * RATE), 0.9)
        for who, start, end in TURNS:
            span = slice(round(start * RATE), round(end * RATE))
            if who == speaker:
                # Six microphones can gain 7.8 dB, and five 7.0.
                assert decibels(track[span], speech[span]) > decibels(array[span, 0], speech[span]) + 5
                track[span] = 0
        assert not track.any()


def test_clips_of_one_picked_channel_are_that_channel_under_safe_names(tmp_path, array):
    session = session_of(tmp_path, array, channels=(3,), names={"S1": "../Zoë: <x>", "S2": "山" * 999})
    clips = Timeline.load(session).export_audio(tmp_path / "out", clips=True)
    assert clips[0] == tmp_path / "out" / "S1-Zoë-x" / "00001.000-00006.000.wav"
    for clip, (_, start, end) in zip(clips, TURNS, strict=True):
        assert np.corrcoef(soundfile.read(clip)[0], array[round(start * RATE) : round(end * RATE), 3])[0, 1] > 0.99


def test_a_moved_recording_is_named(tmp_path):
    session = write_session(tmp_path / "s", start=session_start([tmp_path / "gone.flac"]))
    with pytest.raises(LiveAibError, match=r"gone\.flac is gone"):
        Timeline.load(session).export_audio(tmp_path / "out")
