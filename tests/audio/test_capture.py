"""Capture through real PortAudio, from a private sound server."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from live_aib.audio.arrays import KNOWN_ARRAYS, known_array
from live_aib.audio.portaudio import Device, choose_device
from live_aib.errors import LiveAibError
from live_aib.session.folder import load_timeline
from live_aib.session.log import read_events

RATE = 16_000
RESPEAKER = "ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:2,0)"

# Prints a line for the source and for each item, until SIGTERM. A channel's mean says which one it is.
LISTENER = """
import asyncio, json, signal, sys, time
from live_aib.audio.capture import InputSettings, Lost, Microphone
async def main():
    async with Microphone(InputSettings(device=sys.argv[1], channels=sys.argv[2])) as source:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, source.stop)
        print(json.dumps({"rate": source.rate, "picked": source.picked, "geometry": source.geometry}), flush=True)
        samples = 0
        async for item in source:
            samples += item.samples if isinstance(item, Lost) else len(item)
            line = {"lost": item.reason} if isinstance(item, Lost) else {"means": item.mean(axis=0).tolist()}
            print(json.dumps(line | {"zero": time.monotonic() - samples / source.rate}), flush=True)
        print(json.dumps({"notes": source.notes}))
asyncio.run(main())
"""


def numbered(channels, seconds=60):
    return np.random.default_rng(0).normal(np.arange(channels) / 10 + 0.1, 0.01, (seconds * RATE, channels))


class Listener:
    def __init__(self, card, device="array", channels="auto", before=""):
        self.process = card.python("-c", before + LISTENER, device, channels)
        self.source = self._next()

    def hear(self, blocks=5):
        """Wait for blocks with sound. Which channels they hold, the wall-clock time of second 0, and the losses."""
        heard, losses = [], []
        while len(heard) < blocks:
            line = self._next()
            if "lost" in line:
                heard, losses = [], [*losses, line["lost"]]
            elif any(line["means"]):
                heard.append(line)
        return [round(10 * mean - 1) for mean in heard[-1]["means"]], min(line["zero"] for line in heard), losses

    def until_lost(self):
        while "lost" not in (line := self._next()):
            pass
        return line["lost"]

    def stop(self):
        self.process.terminate()
        lines = [json.loads(line) for line in self.process.stdout]
        assert self.process.wait(30) == 0
        return lines

    def _next(self):
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return json.loads(line)


def playing(card, channels, name="array"):
    card.plug_in(channels, name)
    card.play(numbered(channels))


@pytest.mark.parametrize("channels", [1, 2, 4, 8])
def test_a_sound_servers_real_channels_arrive_in_order(card, channels):
    playing(card, channels)
    Listener(card, channels="0").hear()  # until the sound has begun
    listener = Listener(card, device="")
    assert listener.source["rate"] == RATE
    assert listener.hear()[0] == list(range(channels))
    assert listener.stop()[-1] == {"notes": []}


@pytest.mark.parametrize(
    ("choice", "heard", "positions"), [("auto", [1, 2, 3, 4], 4), ("4,2", [4, 2], 2), ("0-1", [0, 1], 0)]
)
def test_a_known_array_gives_its_raw_channels_and_geometry(card, choice, heard, positions):
    playing(card, 6, "ReSpeaker 4 Mic Array")
    listener = Listener(card, device="", channels=choice)
    assert listener.hear()[0] == heard
    assert len(listener.source["geometry"]) == positions


def test_a_device_that_refuses_16_khz_is_opened_at_its_own_rate(card):
    refusing = """
import sounddevice
real = sounddevice.RawInputStream
def refuse(samplerate, **rest):
    return real(samplerate=1e9 if samplerate == 16000 else samplerate, **rest)
sounddevice.RawInputStream = refuse
"""
    playing(card, 4)
    listener = Listener(card, channels="0-3", before=refusing)
    assert listener.source["rate"] == 44_100
    assert listener.hear()[0] == [0, 1, 2, 3]


def test_unplugged_and_plugged_in_again(card):
    playing(card, 8)
    listener = Listener(card, channels="0-7")
    _, zero, _ = listener.hear(20)
    card.unplug()
    time.sleep(3)
    playing(card, 8)
    assert listener.until_lost() == "unplugged"
    channels, zero_afterwards, _ = listener.hear(30)
    assert channels == list(range(8))
    assert zero_afterwards == pytest.approx(zero, abs=0.5)
    away, back = listener.stop()[-1]["notes"]
    assert "gives no audio" in away
    assert "is back" in back


def test_stopping_while_the_driver_is_frozen(card):
    playing(card, 2)
    listener = Listener(card, channels="0-1")
    listener.hear()
    card.server.send_signal(signal.SIGSTOP)
    time.sleep(4)
    assert listener.stop()[-2]["lost"] == "unplugged"


def test_a_meeting_outlasts_a_pulled_plug_and_its_recording_gives_the_same_turns(card, demo_audio, tmp_path):
    def logged(folder, kind):
        return [event for event in read_events(tmp_path / folder) if event.type == kind]

    def wait_for(condition):
        deadline = time.monotonic() + 180  # the first run compiles
        while not ((tmp_path / "live" / "events.jsonl").exists() and condition()):
            assert listen.poll() is None, listen.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def turns(folder):
        return [(t.at, t.id, t.speaker, t.start, t.end) for t in logged(folder, "turn")]

    card.plug_in(4)
    live = ["--device", "array", "--channels", "0-3", "--record", "--mqtt", "off", "--out", str(tmp_path / "live")]
    listen = card.python("-m", "live_aib", "listen", *live)
    wait_for(lambda: logged("live", "session_start"))
    card.play(demo_audio[: 7 * RATE])
    wait_for(lambda: any(turn.end - turn.start > 3 for turn in logged("live", "turn")))
    card.unplug()
    time.sleep(2)
    card.plug_in(4)
    wait_for(lambda: any(gap.reason == "unplugged" for gap in logged("live", "gap")))
    back = logged("live", "gap")[-1].end
    card.play(demo_audio[: 7 * RATE])
    wait_for(lambda: any(turn.start >= back and turn.end - turn.start > 3 for turn in logged("live", "turn")))
    listen.terminate()
    assert "is back" in "".join(listen.communicate(timeout=60))
    assert listen.returncode == 0
    assert len(load_timeline(tmp_path / "live").speakers) == 1

    again = [str(tmp_path / "live" / "audio.wav"), "--speed", "max", "--mqtt", "off", "--out", str(tmp_path / "again")]
    assert card.python("-m", "live_aib", "replay", *again).wait(120) == 0
    assert turns("again") == turns("live")
    assert [(g.start, g.end) for g in logged("again", "gap")] == [(g.start, g.end) for g in logged("live", "gap")]


def test_devices_shows_the_input_to_pick_and_a_verdict_for_each_channel(card, demo_audio):
    card.plug_in(6, "ReSpeaker 4 Mic Array")
    card.play(demo_audio[RATE:, [0, 0, 1, 2, 0, 0]] * [1, 1, 0, 1, 1, 0])
    shown, _ = card.python("-m", "live_aib", "devices", "--seconds", "4").communicate(timeout=60)
    rows = [line.split() for line in shown.splitlines()]
    assert [row[2] for row in rows if row[:1] == ["*"]] == ["ReSpeaker"]
    verdicts = {row[0]: row[4 if "dB" in row else 2] for row in rows if len(row) > 2 and row[1][0] in "|."}
    assert verdicts == {"1": "ok", "2": "silent:", "3": "ok", "4": "duplicate:"}


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["--device", "nothing"], "no input matches"), (["--channels", "40"], "no channel 40")]
)
def test_a_wrong_device_or_channel_gets_one_line(card, tmp_path, arguments, cause):
    card.plug_in()
    process = card.python("-m", "live_aib", "listen", "--mqtt", "off", "--out", str(tmp_path / "out"), *arguments)
    (line,) = process.communicate(timeout=60)[1].splitlines()
    assert cause in line
    assert process.returncode == 1


def test_no_portaudio_gets_one_line():
    program = """
import ctypes.util, sys
ctypes.util.find_library = lambda name: None
from live_aib.cli.main import main
sys.exit(main(["devices"]))
"""
    if sys.platform != "linux":
        pytest.skip("elsewhere sounddevice brings its own PortAudio")
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert ["libportaudio2" in line for line in done.stderr.splitlines()] == [True]


DEVICES = [
    Device(0, "HDA Intel PCH: ALC257 Analog (hw:0,0)", "ALSA", 2, 44_100, False),
    Device(1, "sysdefault", "ALSA", 128, 48_000, False),
    Device(2, "default", "ALSA", 32, 44_100, True),
    Device(3, "Room Mic", "MME", 2, 44_100, False),
    Device(4, "Room Mic", "Windows WASAPI", 8, 48_000, False),
    Device(5, RESPEAKER, "ALSA", 6, 16_000, False),
]


@pytest.mark.parametrize(
    ("wanted", "number"), [("", 5), ("0", 0), ("default", 2), ("intel", 0), ("room", 4), ("hw:2", 5)]
)
def test_choosing_a_device(wanted, number):
    assert choose_device(DEVICES, wanted).number == number


@pytest.mark.parametrize(
    ("devices", "wanted", "cause"), [([], "", "no audio input"), (DEVICES, "hw", "several"), (DEVICES, "7", "no input")]
)
def test_no_device_to_choose(devices, wanted, cause):
    with pytest.raises(LiveAibError, match=cause):
        choose_device(devices, wanted)


def test_a_device_is_recognised_under_a_new_card_number():
    assert Device(1, RESPEAKER.replace("hw:2", "hw:3"), "ALSA", 6, 16_000, False).identity == DEVICES[5].identity


@pytest.mark.parametrize(
    ("name", "raw", "width"),
    [
        (RESPEAKER, (1, 2, 3, 4), 0.064),
        ("reSpeaker XVF3800 4-Mic Array: USB Audio (hw:1,0)", (2, 3, 4, 5), 0.066),
        ("micArray RAW SPK: USB Audio (hw:1,0)", (0, 1, 2, 3, 4, 5, 6), 0.086),
        ("USB Camera-B4.09.24.1: Audio (hw:1,0)", (0, 1, 2, 3), 0.06),
    ],
)
def test_known_arrays(name, raw, width):
    array = known_array(name)
    assert array.raw == raw
    assert np.ptp(array.geometry(raw), axis=0).max() == pytest.approx(width)


def test_arrays_whose_channels_move_about_have_no_geometry():
    assert [array.geometry(array.raw) for array in KNOWN_ARRAYS if "seeed" in array.system_name] == [(), ()]
