"""`live-aib replay` timed from outside: fed through a pipe, drawing on a terminal, with a subscriber at its broker."""

import json
import os
import pty
import re
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import paho.mqtt.client as paho
import psutil
import soundfile

from live_aib.events import Stats
from live_aib.session.log import read_events
from live_aib.timeline import Timeline
from tools.speed.process import COMMAND, command_cost, cost_of
from tools.tables import print_header, print_row

RATE, ROOM, ROWS, COLUMNS = 16_000, "timing", 40, 160
_REAL_SECONDS, _SILENT_SECONDS = 180, 60


class Run:
    """Plays `pieces` of 16-bit audio (samples, channels) into the session `folder`, and keeps what it observed."""

    def __init__(self, pieces: Iterable[np.ndarray], channels: int, speed: str, folder: Path) -> None:
        self.turns: list[tuple[float, float]] = []  # `at`, and the wall-clock time of arrival
        self.samples: list[tuple[float, float, float]] = []  # `at`, CPU seconds, peak MB
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
        command = [*COMMAND, "replay", "-", "--speed", speed, "--room", ROOM, "--out", folder]
        launched, environment = time.time(), os.environ | {"TERM": "xterm-256color"}
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=theirs, env=environment)
        os.close(theirs)
        self._process = psutil.Process(process.pid)
        threading.Thread(target=self._watch, args=[ours], daemon=True).start()
        with process.stdin as pipe:
            layout = struct.pack("<HHIIHH", 1, channels, RATE, RATE * channels * 2, channels * 2, 16)
            pipe.write(b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0" + layout + b"data\0\0\0\0")
            pipe.writelines(piece.tobytes() for piece in pieces)
        self.cost, self.events = cost_of(process), list(read_events(folder))
        self.began = datetime.fromisoformat(self.events[0].utc).timestamp()
        self.start_up = self.began - launched

    def cpu(self, start: float = 0, end: float = np.inf) -> float:
        """For each second of audio between these times."""
        first, *_, last = (sample for sample in self.samples if start <= sample[0] <= end)
        return (last[1] - first[1]) / (last[0] - first[0])

    def _watch(self, terminal: int) -> None:
        client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe(f"live-aib/{ROOM}/events", 1)
        client.on_message = lambda client, data, message: self._take(time.time(), json.loads(message.payload))
        with suppress(OSError):  # a terminal's end is an error
            while text := os.read(terminal, 1 << 16).decode(errors="replace"):
                if not client.host and (address := re.search(r"mqtt://([\w.]+):(\d+)\D", text)):
                    client.connect(address[1], int(address[2]))
                    client.loop_start()
        client.disconnect()

    def _take(self, now: float, event: dict) -> None:
        if event["type"] == "turn" and event["open"]:
            self.turns.append((event["at"], now))
        elif event["type"] == "stats":
            with suppress(OSError, TypeError, psutil.Error):  # the process has ended
                peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self._process.pid}/status").read_text())[1]
                self.samples.append((event["at"], sum(self._process.cpu_times()[:2]), int(peak) * 1024 / 1e6))


def at_real_speed(meeting: Path, scratch: Path) -> None:
    audio = soundfile.read(meeting, _REAL_SECONDS * RATE, dtype="int16")[0]
    hiss = np.random.default_rng(0).normal(0, 30, (_SILENT_SECONDS * RATE, audio.shape[1])).astype(np.int16)
    live = Run([audio], audio.shape[1], "1", scratch / "live")
    silent = Run([audio[: 20 * RATE], hiss], audio.shape[1], "1", scratch / "silent")
    at, arrival = np.array(live.turns).T
    median, worst = np.percentile(arrival - live.began - at, [50, 99])
    print_header("at real speed", "")
    print_row("CPU in a meeting", f"{live.cpu(end=_REAL_SECONDS - 5):.4f}")
    print_row("CPU in a silent room", f"{silent.cpu(35, 15 + _SILENT_SECONDS):.4f}")
    print_row("from a stride's end to its turn at the subscriber", f"median {median:.3f} s, 99 % within {worst:.3f} s")
    print_row("start to first audio", f"{min(live.start_up, silent.start_up):.2f} s")
    print_row("`--help`", f"{command_cost('--help').seconds:.2f} s")


def view_and_broker(meeting: Path, scratch: Path) -> None:
    audio = soundfile.read(meeting, dtype="int16")[0]
    soundfile.write(wav := scratch / "meeting.wav", audio, RATE)
    print_header("`replay --speed max` of a WAV", "CPU")
    for broker in ("off", "embedded"):
        cost = command_cost("replay", wav, "--speed=max", "--mqtt", broker, "--out", scratch / broker)
        print_row(f"plain lines, `--mqtt {broker}`", f"{cost.seconds * RATE / len(audio):.4f}")
    cost = Run([audio], audio.shape[1], "max", scratch / "all").cost
    print_row("from a pipe, with the view and a subscriber", f"{cost.seconds * RATE / len(audio):.4f}")


def all_day(meeting: Path, scratch: Path) -> None:
    """The meeting over and over, each time from another moment, so that no chunk comes twice."""
    audio, rng = soundfile.read(meeting, dtype="int16")[0], np.random.default_rng(0)
    repeats = round(5 * 3600 * RATE / len(audio))
    pieces = (np.roll(audio, rng.integers(len(audio)), axis=0) for _ in range(repeats))
    run = Run(pieces, audio.shape[1], "max", scratch / "day")
    print_header("", "CPU", "peak memory", "most computing for 5 s of audio", "speakers with turns")
    for name, start, end in (("the first 30 minutes", 0, 1800), ("the fifth hour", 4 * 3600, 5 * 3600)):
        events = [event for event in run.events if event.at <= end]
        busiest = max(5 * event.rtf for event in events if isinstance(event, Stats) and event.at > start)
        peak = max(megabytes for at, _, megabytes in run.samples if at <= end)
        speakers = len({turn.speaker for turn in Timeline(events).turns})
        print_row(name, f"{run.cpu(start, end):.4f}", f"{peak:.0f} MB", f"{busiest:.2f} s", speakers)
