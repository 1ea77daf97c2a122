"""Several rooms on one core, and one archive on two."""

import os
import subprocess
import time
from pathlib import Path

import soundfile

from live_aib.events import Stats
from live_aib.session.log import read_events
from tools.speed.process import COMMAND, command_cost, cost_of
from tools.tables import print_header, print_row

ROOMS, _SECONDS = 16, 90


def rooms_on_one_core(meeting: Path, scratch: Path) -> None:
    """Each is a `replay` at real speed with a broker of its own. Their first ten seconds are left out."""
    audio, rate = soundfile.read(meeting, dtype="int16")
    soundfile.write(scratch / "excerpt.wav", audio[: _SECONDS * rate], rate)
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    folders = [scratch / str(number) for number in range(ROOMS)]
    commands = ([*COMMAND, "replay", scratch / "excerpt.wav", "--out", folder] for folder in folders)
    for process in [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]:
        cost_of(process)
    stats = (event for folder in folders for event in read_events(folder) if isinstance(event, Stats))
    print_header("rooms on one core", "the worst lag")
    print_row(ROOMS, f"{max(event.lag for event in stats if event.at >= 10):.2f} s")


def two_jobs(meeting: Path, scratch: Path) -> None:
    copies = [scratch / f"{number}{meeting.suffix}" for number in range(4)]
    for copy in copies:
        copy.write_bytes(meeting.read_bytes())
    print_header("`diarize` on four meetings", "by the clock")
    for jobs in (1, 2):
        began = time.perf_counter()
        command_cost("diarize", *copies, "--jobs", jobs, "--out", scratch / f"out-{jobs}")
        print_row(f"`--jobs {jobs}`", f"{time.perf_counter() - began:.1f} s")
