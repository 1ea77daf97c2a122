"""Every kind of file that people bring gives the clean file's samples, or one clear line."""

import os
import socket
import struct
import subprocess
import threading
from contextlib import suppress

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from live_aib.audio.files import Recording
from live_aib.errors import LiveAibError

RATE = 16_000


def read(*paths, channels="auto", start=0.0):
    with Recording(paths, channels) as recording:
        blocks = list(recording.blocks(start))
    assert all(block.dtype == np.float32 and block.shape[1] == recording.channels for block in blocks)
    return np.concatenate(blocks or [np.zeros((0, recording.channels))]), recording


def refusal(*paths, **options):
    with pytest.raises(LiveAibError) as caught:
        read(*paths, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def tones(channels, seconds=4.0, rate=RATE):
    """A rising tone of its own on each channel, so that a changed order or a shift in time shows."""
    time = np.arange(round(seconds * rate))[:, None] / rate
    return np.round(8000 * np.sin(2 * np.pi * time * (40 + 45 * np.arange(channels) + 5 * time))).astype("f4") / 32768


def likeness(found, expected):
    found = found[: len(expected)]
    return min(np.corrcoef(found[:, c], expected[: len(found), c])[0, 1] for c in range(expected.shape[1]))


@pytest.fixture
def save(tmp_path):
    def save(name, audio, rate=RATE, **options):
        soundfile.write(tmp_path / name, audio, rate, **options)
        return tmp_path / name

    return save


@pytest.fixture
def encode(save, program):
    def encode(name, audio, *options):
        source = save("source.wav", audio)
        subprocess.run([program("ffmpeg"), "-v", "error", "-i", source, *options, source.with_name(name)], check=True)
        return source.with_name(name)

    return encode


@pytest.fixture(params=["file", "pipe"])
def deliver(request, tmp_path):
    """Puts bytes in a file, or writes them to a named pipe in small pieces."""

    def write(content):
        with suppress(BrokenPipeError), (tmp_path / "delivered").open("wb", buffering=0) as file:
            for at in range(0, len(content), 1001):
                file.write(content[at : at + 1001])

    def deliver(content):
        if request.param == "file":
            write(content)
        else:
            os.mkfifo(tmp_path / "delivered")
            threading.Thread(target=write, args=[content], daemon=True).start()
        return tmp_path / "delivered"

    return deliver


@pytest.mark.parametrize(
    ("kind", "depth", "channels"),
    [
        *(("WAV", depth, 4) for depth in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *(("WAVEX", "PCM_24", channels) for channels in (1, 2, 3, 6, 7, 8, 9, 16, 64)),
        *(("FLAC", "PCM_16", channels) for channels in (1, 5, 6, 8)),
        ("FLAC", "PCM_24", 8),
        ("RF64", "PCM_16", 8),
        ("AIFF", "PCM_16", 2),
    ],
)
def test_lossless_files_give_their_exact_samples(save, deliver, kind, depth, channels):
    audio = tones(channels, 2.5)
    found, recording = read(deliver(save("a", audio, format=kind, subtype=depth).read_bytes()))
    np.testing.assert_array_equal(found, audio)
    assert (recording.rate, recording.notes) == (RATE, [])
    assert recording.duration in (None, 2.5)


@pytest.mark.parametrize(
    ("depth", "rate"), [("PCM_U8", 8000), ("ULAW", 11_025), ("IMA_ADPCM", 44_100), ("PCM_16", 384_000)]
)
def test_any_depth_and_rate(save, depth, rate):
    audio = tones(2, 1, rate)
    found, recording = read(save("a.wav", audio, rate, subtype=depth))
    assert (recording.rate, recording.notes) == (rate, [])
    assert likeness(found, audio) > 0.99


VIDEO = ["-f", "lavfi", "-i", "color=size=32x32:rate=5:duration=4", "-c:v", "mpeg4"]


@pytest.mark.parametrize(
    ("name", "channels", "options"),
    [
        ("a.ogg", 6, []),
        ("a.ogg", 8, []),
        ("a.opus", 8, []),
        ("a.mp3", 2, []),
        ("a.m4a", 2, []),
        ("a.m4a", 8, []),
        ("a.m4a", 6, ["-c:a", "alac"]),
        ("a.mp4", 4, VIDEO),
        ("a.mkv", 4, [*VIDEO, "-c:a", "flac"]),
        ("a.webm", 2, ["-ar", "48000"]),
    ],
)
def test_codecs_keep_the_channel_order_and_the_time(encode, name, channels, options):
    audio = tones(channels)
    audio[:, 3 % channels] = np.sin(np.arange(len(audio)) * 0.01) / 4  # codecs take channel 3 for a subwoofer
    found, recording = read(encode(name, audio, *options))
    assert likeness(soxr.resample(found, recording.rate, RATE), audio) > 0.97
    assert len(found) / recording.rate == pytest.approx(4, abs=0.1)
    assert recording.duration == pytest.approx(4, abs=0.2)
    assert recording.notes == []


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg", "a.mka"])
def test_lossy_codecs_through_a_pipe(encode, deliver, name):
    audio = tones(2)
    assert likeness(read(deliver(encode(name, audio).read_bytes()))[0], audio) > 0.97


def test_sound_that_starts_after_the_picture_keeps_the_videos_time(encode):
    audio = tones(2)
    found, _ = read(encode("a.mkv", audio, *VIDEO, "-af", "asetpts=PTS+2/TB", "-c:a", "flac"))
    np.testing.assert_array_equal(found, np.concatenate([np.zeros((2 * RATE, 2)), audio]))


def test_a_format_that_changes_midway(encode, tmp_path):
    first, second = encode("a.aac", tones(2)), encode("b.aac", tones(1), "-ar", "32000")
    first.write_bytes(first.read_bytes() + second.read_bytes())
    found, _ = read(first)
    assert found.shape == (pytest.approx(8 * RATE, rel=0.05), 2)


@pytest.mark.parametrize("declared", [0, 8000, 0x7FFF_F000, 0x8000_0000, 0xFFFF_FFFF])
def test_unfinished_header(save, deliver, declared):
    audio = tones(4)
    content = bytearray(save("a.wav", audio).read_bytes())
    struct.pack_into("<I", content, 4, min(declared + 36, 0xFFFF_FFFF))
    struct.pack_into("<I", content, 40, declared)
    found, recording = read(deliver(content))
    np.testing.assert_array_equal(found, audio)
    assert not any("truncated" in note for note in recording.notes)


@pytest.mark.parametrize("declared", [0, 8000])
def test_unfinished_rf64_header(save, deliver, declared):
    audio = tones(4)
    content = bytearray(save("a.wav", audio, format="RF64").read_bytes())
    struct.pack_into("<QQQ", content, 20, declared, declared, declared // 8)
    np.testing.assert_array_equal(read(deliver(content))[0], audio)


@pytest.mark.parametrize("tag", [b"LIST" + struct.pack("<I", 400) + b"INFO" + b"\xff" * 396, b"TAG" + b"x" * 125])
def test_metadata_after_the_samples_is_not_audio(save, deliver, tag):
    audio = tones(2)
    found, recording = read(deliver(save("a.wav", audio, subtype="FLOAT").read_bytes() + tag))
    np.testing.assert_array_equal(found, audio)
    assert recording.notes == []


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.wav", []), ("a.flac", []), ("a.mp3", []), ("a.ogg", []), ("a.mka", []), ("a.m4a", ["-movflags", "faststart"])],
)
def test_a_truncated_file_yields_what_it_holds_and_says_so(encode, name, options):
    audio = tones(2, 12)
    path = encode(name, audio, *options)
    os.truncate(path, path.stat().st_size * 2 // 3 + 1)
    found, recording = read(path)
    assert 5 < len(found) / RATE < 9
    assert likeness(found[:-2000], audio) > 0.97
    assert ["truncated" in note for note in recording.notes] == [True]


def test_damage_in_the_middle_keeps_later_times_true(save):
    audio = np.random.default_rng(0).integers(-999, 999, (10 * RATE, 2)).astype("f4") / 32768
    path = save("a.flac", audio)
    content = path.read_bytes()
    path.write_bytes(content[:100_000] + bytes(40_000) + content[140_000:])
    found, recording = read(path)
    np.testing.assert_array_equal(found[5 * RATE :], audio[5 * RATE :])
    assert recording.notes


def test_a_file_for_each_microphone(save):
    audio = tones(4, 5)
    paths = (
        save("a.wav", audio[:-4000, 0]),
        save("b.flac", audio[:, 1:3]),
        save("c.wav", audio[:-1, 3], subtype="FLOAT"),
    )
    audio[-4000:, 0] = audio[-1:, 3] = 0
    found, recording = read(*paths)
    np.testing.assert_array_equal(found, audio)
    assert recording.duration == 5
    np.testing.assert_array_equal(read(*paths, channels="3,0-1")[0], audio[:, [3, 0, 1]])


def test_one_truncated_microphone_does_not_end_the_recording(save):
    audio = tones(2, 10)
    paths = save("a.wav", audio[:, 0]), save("b.wav", audio[:, 1])
    os.truncate(paths[0], 44 + 2 * RATE)
    audio[RATE:, 0] = 0
    found, recording = read(*paths)
    np.testing.assert_array_equal(found, audio)
    assert "a.wav' is truncated" in recording.notes[0]


def test_mismatched_files(save):
    first = save("a.wav", tones(1))
    assert "48000 Hz" in refusal(first, save("b.wav", tones(1, rate=48_000), 48_000))
    assert "lasts 4.0 s" in refusal(first, save("c.wav", tones(1, 20)))


@pytest.mark.parametrize(
    "name",
    ["10:30.wav", "file:a.wav", "concat:a|b", "pipe:0", "-i.wav", "a%03d.png", "会議 #1?\n.mp3", "caf\udce9.wav"],
)
def test_any_characters_in_the_name(save, monkeypatch, name):
    path = save("a.wav", tones(2))
    monkeypatch.chdir(path.parent)
    path.rename(name)
    np.testing.assert_array_equal(read(name)[0], tones(2))


def test_very_quiet_offset_and_over_range_floats_are_left_alone(save):
    audio = tones(3) * np.float32([1e-6, 1, 1e4]) + np.float32([0, 0.5, 0])
    np.testing.assert_array_equal(read(save("a.wav", audio, subtype="FLOAT"))[0], audio)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.ogg", "a.m4a"])
@pytest.mark.parametrize("start", [0.5, 7.25])
def test_reading_from_a_time_on(encode, name, start):
    path = encode(name, tones(2, 10))
    np.testing.assert_allclose(read(path, start=start)[0], read(path)[0][round(start * RATE) :], atol=0.01)
    assert len(read(path, start=60)[0]) == 0


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nan_samples(save, value):
    audio = tones(2)
    audio[3 * RATE, 1] = value
    assert "NaN or infinite samples at 3.00 s" in refusal(save("a.wav", audio, subtype="FLOAT"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"RIFF", "is not audio"),
        (b"Minutes of the meeting\n" * 1000, "is not audio"),
        (bytes(100_000), "is not audio"),
        (np.random.default_rng(0).bytes(300_000), "is not audio"),
        (b"1\n00:00:01,000 --> 00:00:02,000\nHello\n\n" * 9, "no audio track"),
    ],
    ids=["empty", "stub", "text", "zeros", "random", "subtitles"],
)
def test_what_is_not_audio(deliver, content, cause):
    assert cause in refusal(deliver(content))


def test_missing_file_folder_and_header_without_samples(save, tmp_path):
    assert "No such file" in refusal(tmp_path / "missing.wav")
    assert "Is a directory" in refusal(tmp_path)
    assert "holds no audio" in refusal(save("a.wav", np.zeros((0, 2))))


@pytest.mark.parametrize(("channels", "rate"), [(0, RATE), (65, RATE), (65_535, RATE), (2, 0), (2, 1), (2, 2**31 - 1)])
def test_absurd_headers(save, deliver, channels, rate):
    content = bytearray(save("a.wav", tones(2)).read_bytes())
    struct.pack_into("<HI", content, 22, channels, rate)
    assert "delivered" in refusal(deliver(content))


@pytest.mark.parametrize("kind", ["WAV", "RF64", "FLAC", "OGG"])
def test_any_damaged_header_gives_audio_or_a_refusal(save, kind):
    path = save("a", tones(2, 0.5), format=kind)
    clean = path.read_bytes()

    @settings(deadline=None, derandomize=True, database=None, max_examples=60)
    @given(st.dictionaries(st.integers(0, 110), st.integers(0, 255), min_size=1, max_size=4))
    def check(damage):
        path.write_bytes(bytes(damage.get(at, byte) for at, byte in enumerate(clean)))
        with suppress(LiveAibError):
            assert np.isfinite(read(path)[0]).all()

    check()


@pytest.mark.parametrize("choice", ["4", "2-1", "0,0", "", "-1", "one", "0-99999999999"])
def test_wrong_channels(save, choice):
    assert "channel" in refusal(save("a.wav", tones(4)), channels=choice)


def test_playlists_open_neither_the_network_nor_other_files(save, tmp_path, monkeypatch):
    monkeypatch.chdir(save("other.wav", tones(1)).parent)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        for text in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n",
            f"ffconcat version 1.0\nfile '{address}'\n",
            "ffconcat version 1.0\nfile other.wav\n",
        ):
            (tmp_path / "a.m3u8").write_text(text)
            assert "is not audio" in refusal("a.m3u8")
        assert "No such file" in refusal(address)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
