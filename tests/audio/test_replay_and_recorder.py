"""A replay hands over every sample, never early, and a recording replays as it was heard."""

import asyncio
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from live_aib.audio.files import Recording
from live_aib.audio.recorder import Recorder
from live_aib.audio.replay import Replay
from live_aib.audio.source import Lost
from live_aib.errors import LiveAibError
from live_aib.settings.input import InputSettings

RATE = 16_000


def noise(samples, channels=3):
    return np.random.default_rng(samples).standard_normal((samples, channels), np.float32)


def record(folder, items, channels=3):
    recorder = Recorder(folder, channels, RATE)
    for item in items:
        recorder.write(item)
    recorder.close()
    return recorder


def replay(path, speed=None):
    async def collect():
        async with Replay([path], InputSettings(), speed) as source:
            return [item async for item in source]

    return asyncio.run(collect())


def story(items):
    """The samples, and each loss with its place among them: what is left when block sizes are forgotten."""
    heard, losses = b"", []
    for item in items:
        if isinstance(item, Lost):
            losses.append((len(heard), item))
        else:
            heard += item.tobytes()
    return heard, losses


@settings(deadline=None, derandomize=True, database=None, max_examples=30)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from([1, 800, 32_768, 50_001])), min_size=1, max_size=6))
def test_a_recording_replays_as_it_was_heard(tmp_path_factory, plan):
    items = [Lost(samples, f"reason {samples}") if lost else noise(samples) for lost, samples in plan]
    assert story(replay(record(tmp_path_factory.mktemp("session"), items).path)) == story(items)


def test_no_audio_is_handed_over_before_its_time(tmp_path):
    items = [noise(20_000), Lost(600 * RATE, "paused"), noise(20_000)]

    async def check(path):
        async with Replay([path], InputSettings(), 4) as source:
            began, heard, found = time.monotonic(), 0, []
            async for item in source:
                found.append(item)
                heard += 0 if isinstance(item, Lost) else len(item)
                assert heard / RATE / 4 <= time.monotonic() - began + 0.02
        return found

    found = asyncio.run(check(record(tmp_path, items).path))
    assert story(found) == story(items)
    assert max(len(item) for item in found if not isinstance(item, Lost)) == 4 * 1600


@pytest.mark.parametrize("sent", [0, 20, 100_000])
def test_stop_works_while_a_pipe_is_blocked(tmp_path, sent):
    content = record(tmp_path, [noise(RATE)]).path.read_bytes()[:sent]
    program = """
import asyncio
from live_aib.audio.replay import InputSettings, LiveAibError, Replay
async def main():
    source = Replay(["-"], InputSettings(), None)
    timer = asyncio.get_running_loop().call_later(SECONDS, source.stop)
    try:
        async with source:
            async for block in source:
                timer.cancel()
                timer = asyncio.get_running_loop().call_later(0.3, source.stop)
            print("heard", block.shape)
    except LiveAibError as error:
        print(error)
asyncio.run(main())
""".replace("SECONDS", "30" if sent > 20 else "0.2")
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(content)
        process.stdin.flush()
        assert process.wait(60) == 0
        assert process.stdout.read() == (b"heard (1600, 3)\n" if sent > 20 else b"stopped before any audio arrived\n")


def test_errors_reach_the_session(tmp_path):
    with pytest.raises(LiveAibError, match="No such file"):
        replay(tmp_path / "missing.wav")
    with pytest.raises(LiveAibError, match="NaN"):
        replay(record(tmp_path, [noise(100_000), noise(9) * np.nan]).path)


def test_the_file_is_valid_after_every_block(tmp_path):
    recorder = Recorder(tmp_path, 9, RATE)
    for count in 1, 2, 3:
        recorder.write(noise(800, 9))
        found, rate = soundfile.read(recorder.path, dtype="float32")
        np.testing.assert_array_equal(found, np.tile(noise(800, 9), (count, 1)))
    assert rate == RATE
    recorder.close()


def test_a_crash_in_the_middle_of_a_write(tmp_path):
    items = [noise(800), Lost(100, "overflow"), noise(900)]
    path = record(tmp_path, items).path
    with path.open("ab") as audio, (tmp_path / "audio.wav.gaps").open("ab") as gaps:
        audio.write(noise(50).tobytes() + b"\1\2\3")
        gaps.write(b'{"start":18')
    assert story(replay(path)) == story([*items, noise(50)])


def test_past_4_gb(tmp_path):
    hours = 3 * 3600 * RATE
    path = record(tmp_path, [noise(800, 8), Lost(hours, "paused"), noise(RATE, 8)], channels=8).path
    assert path.stat().st_size > 2**32
    np.testing.assert_array_equal(soundfile.read(path, start=800 + hours, dtype="float32")[0], noise(RATE, 8))
    with Recording([path]) as recording:
        found = np.concatenate(list(recording.blocks((800 + hours) / RATE)))
    np.testing.assert_array_equal(found, noise(RATE, 8))
    assert recording.notes == []
    path.unlink()


def test_a_write_that_fails_ends_only_the_recording(tmp_path):
    program = """
import pathlib, resource, sys, numpy
from live_aib.audio.recorder import Recorder
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
recorder = Recorder(pathlib.Path(sys.argv[1]), 2, 16000)
for _ in range(100):
    recorder.write(numpy.ones((800, 2), "f4"))
print(*recorder.notes)
"""
    told = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True)
    assert told == "Recording stopped at 1 s (File too large); diarization carries on\n"
    np.testing.assert_array_equal(np.concatenate(replay(tmp_path / "audio.wav")), np.ones((15 * 800, 2)))


def test_room_is_left_for_the_events(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(total=10**11, free=10**8)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    recorder = record(tmp_path, [noise(800), noise(800)])
    assert ["nearly full" in note for note in recorder.notes] == [True]
    assert soundfile.info(recorder.path).frames == 0


def test_a_recording_is_never_overwritten(tmp_path):
    size = record(tmp_path, [noise(800)]).path.stat().st_size
    with pytest.raises(LiveAibError, match="File exists"):
        Recorder(tmp_path, 3, RATE)
    assert (tmp_path / "audio.wav").stat().st_size == size
