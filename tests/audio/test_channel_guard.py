"""Faulty microphones are named and left out or mended; sound ones are left alone."""

import numpy as np
import pytest
import soxr

from live_aib.engine.hearing.channel_guard import REMEDIES, ChannelGuard
from tools.faulty_channels import FAULTS

RATE, BLOCK = 16_000, 8000
SOUND = ["ok"] * 4


@pytest.fixture(scope="module")
def meeting(demo_audio):
    return demo_audio[: 24 * RATE]


def judge(audio):
    """The verdicts and the gains after each block."""
    guard, verdicts, gains = ChannelGuard(audio.shape[1]), [], []
    for start in range(0, len(audio), BLOCK):
        gains.append(guard.inspect(audio[start : start + BLOCK].astype(np.float32)).tolist())
        verdicts.append(list(guard.verdicts))
    return verdicts, gains


def spread(meeting, channels):
    """Microphones up to 2 m apart, each with echoes and noise of its own."""
    random, voice = np.random.default_rng(channels), meeting[:, 0]
    paths = [zip(random.integers(0, [96, 500, 900]), (1, 0.4, -0.3), strict=True) for _ in range(channels)]
    audio = np.stack([sum(gain * np.roll(voice, delay) for delay, gain in path) for path in paths], axis=1)
    return audio + random.normal(0, 0.03 * voice.std(), audio.shape)


CLEAN = {
    "as it is": lambda audio: audio,
    "one channel": lambda audio: audio[:, :1],
    "two channels": lambda audio: audio[:, :2],
    "very quiet": lambda audio: audio * 1e-6,
    "a few bits": lambda audio: np.round(audio / np.abs(audio).max() * 60) / 32768,
    "in integer units": lambda audio: audio * 2**31,
    "offset": lambda audio: audio * 0.01 + [0.5, -0.3, 0, 0.1],
    "unequal gains": lambda audio: audio * [1, 0.1, 3, 0.5],
    "mains hum": lambda audio: audio + np.abs(audio).max() * np.sin(np.arange(len(audio)) * np.pi / 160)[:, None],
    "a pause of zeros": lambda audio: np.concatenate([np.zeros((3 * RATE, 4)), audio, audio[:123]]),
    "only hiss": lambda audio: np.random.default_rng(0).normal(size=audio.shape),
    "32 far apart": lambda audio: spread(audio, 32),
}


@pytest.mark.parametrize("variant", CLEAN)
def test_sound_microphones_are_left_alone(meeting, variant):
    verdicts, gains = judge(CLEAN[variant](meeting))
    assert set(np.ravel(verdicts)) == {"ok"}
    assert set(np.ravel(gains)) == {1}


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-4, 0), (0.1, 0.3)])
@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_named_and_kept_from_harm(meeting, name, gain, offset):
    fault = FAULTS[name]
    verdicts, gains = judge(fault.spoil(meeting, 2) * gain + offset)
    assert verdicts[-12:] == [["ok", "ok", fault.verdict, "ok"]] * 12
    assert gains[-12:] == [[1, 1, -1 if fault.verdict == "inverted" else 0, 1]] * 12
    assert {verdict for block in verdicts for verdict in block[:2] + block[3:]} == {"ok"}
    assert fault.verdict in REMEDIES


@pytest.mark.parametrize("inverted", [[0], [7], [0, 3, 4]])
def test_the_minority_is_inverted_however_far_apart(meeting, inverted):
    signs = np.where(np.isin(range(8), inverted), -1, 1)
    assert judge(spread(meeting, 8) * signs)[1][-1] == signs.tolist()


def test_clipping_before_resampling(meeting):
    audio = soxr.resample(meeting, RATE, 48_000)
    audio[:, 1] = np.clip(audio[:, 1] * 16 / np.abs(audio).max(), -1, 1)
    assert judge(soxr.resample(audio, 48_000, RATE))[0][-1] == ["ok", "clipped", "ok", "ok"]


def test_a_recording_of_all_six_channels_of_a_usb_array(meeting):
    beam = np.roll(meeting.mean(axis=1), 500)
    processed = beam / np.sqrt(np.convolve(beam**2, np.ones(400), "same") + 1e-3)  # automatic gain
    verdicts, gains = judge(np.column_stack([processed, meeting, np.zeros(len(meeting))]))
    assert verdicts[-1] == ["pre-mixed", *SOUND, "silent"]
    assert gains[-1] == [0, 1, 1, 1, 1, 0]


def test_a_microphone_that_comes_back_is_heard_again(meeting):
    audio = meeting.copy()
    audio[4 * RATE : 10 * RATE, 0] = 0
    verdicts, gains = judge(audio)
    assert (gains[8], verdicts[12]) == ([0, 1, 1, 1], ["silent", "ok", "ok", "ok"])
    assert (gains[22], verdicts[22]) == ([1, 1, 1, 1], SOUND)


def test_a_call_with_one_talker_on_each_channel_loses_no_speech(meeting):
    talker = np.arange(len(meeting)) // (3 * RATE) % 2
    audio = meeting[:, :1] * (talker[:, None] == [0, 1]) + np.random.default_rng(0).normal(0, 1e-4, (len(meeting), 2))
    gains = np.repeat(judge(audio)[1], BLOCK, axis=0)
    assert np.square(audio * gains).sum() > 0.999 * np.square(audio).sum()


@pytest.mark.parametrize(
    ("spoil", "verdicts", "gains"),
    [
        (lambda audio: audio[:, [0, 0, 0]] * [1, -1, 0.5], ["ok", "duplicate", "duplicate"], [1, 0, 0]),
        (lambda audio: audio * [0, 0, 0, 1], ["silent", "silent", "silent", "ok"], [0, 0, 0, 1]),
        (lambda audio: np.clip(audio * 32 / np.abs(audio).max(), -1, 1), ["clipped"] * 4, [1] * 4),
        (lambda audio: audio * 0, ["silent"] * 4, [1] * 4),
    ],
)
def test_something_is_always_left_to_hear(meeting, spoil, verdicts, gains):
    found = judge(spoil(meeting))
    assert (found[0][-1], found[1][-1]) == (verdicts, gains)
