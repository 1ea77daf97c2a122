"""Time `live-aib replay` from outside, on a terminal and with a subscriber: python -m tools.time_room FILE [FLAGS]

Linux only. The flags go to `replay`; without --mqtt the subscriber joins the embedded broker.
"""

import argparse
import json
import os
import pty
import re
import subprocess
import sys
import tempfile
import termios
import threading
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import paho.mqtt.client as paho
import psutil

from live_aib.events import SessionStart
from live_aib.session.log import LogReader

ROOM, ROWS, COLUMNS = "timing", 40, 160


class Observer:
    """Reads the room's terminal, subscribes where the view says, and samples the process at each `stats` event."""

    def __init__(self, process: psutil.Process, terminal: int) -> None:
        self.turns: list[tuple[float, float]] = []  # `at`, and the wall-clock time of arrival
        self.samples: list[tuple[float, float, float, float]] = []  # `at`, CPU in all, CPU of the loop, MB
        self._process, self._terminal = process, terminal
        self._client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self._client.on_connect = lambda client, *_: client.subscribe(f"live-aib/{ROOM}/events", 1)
        self._client.on_message = lambda client, data, message: self._take(time.time(), json.loads(message.payload))

    def run(self) -> None:
        with suppress(OSError):  # a terminal's end is an error
            while text := os.read(self._terminal, 1 << 16).decode(errors="replace"):
                if not self._client.host and (address := re.search(r"mqtt://([\w.]+):(\d+)\D", text)):
                    self._client.connect(address[1], int(address[2]))
                    self._client.loop_start()

    def _take(self, now: float, event: dict) -> None:
        if event["type"] == "turn" and event["open"]:
            self.turns.append((event["at"], now))
        elif event["type"] == "stats":
            with suppress(OSError, psutil.Error):  # the process has ended
                tasks = Path(f"/proc/{self._process.pid}/task")
                cpu = {task.name: int((task / "schedstat").read_text().split()[0]) / 1e9 for task in tasks.iterdir()}
                megabytes = self._process.memory_info().rss / 1e6
                self.samples.append((event["at"], sum(cpu.values()), cpu[str(self._process.pid)], megabytes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    args, flags = parser.parse_known_args()
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "live_aib", "replay", args.file, "--room", ROOM, "--out", folder, *flags]
        launched = time.time()
        process = subprocess.Popen(command, stdout=theirs, env=os.environ | {"TERM": "xterm-256color"})
        os.close(theirs)
        observer = Observer(psutil.Process(process.pid), ours)
        threading.Thread(target=observer.run, daemon=True).start()
        if process.wait():
            sys.exit(process.returncode)
        start = next(iter(LogReader(folder)))
    assert isinstance(start, SessionStart)
    began = datetime.fromisoformat(start.utc).timestamp()
    print(f"start to first audio: {began - launched:.2f} s")
    samples = np.array(observer.samples[:-2])  # at the end, threads have gone and taken their time with them
    seconds, in_all, loop, _ = samples[-1] - samples[0]
    print(f"CPU per audio second: {in_all / seconds:.4f} s, of which the event loop {loop / seconds:.4f} s")
    print("memory in MB, by quarter:", *(f"{part[:, 3].max():.0f}" for part in np.array_split(samples, 4) if len(part)))
    if observer.turns and "--speed" not in flags:
        at, arrival = np.array(observer.turns).T
        median, worst = np.percentile(arrival - began - at, [50, 99])
        print(f"end of a stride to its turn at the subscriber: median {median:.3f} s, 99th percentile {worst:.3f} s")


if __name__ == "__main__":
    main()
