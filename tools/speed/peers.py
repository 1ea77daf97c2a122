"""Our whole process on every channel, beside the peers' inner loops on one."""

import subprocess
from pathlib import Path

import soundfile

from live_aib import demo
from tools.speed.process import command_cost
from tools.tables import print_header, print_row

_RUNNER = Path(__file__).parents[1] / "bench" / "peers.py"


def side_by_side(meeting: Path, scratch: Path, python: str | None) -> None:
    if not python:
        print("The peers are left out: name their Python with --peers.")
        return
    seconds = soundfile.info(meeting).duration
    (scratch / "1.flac").symlink_to(demo.MEETING)  # so that whatever a peer compiles is not counted
    (scratch / "2.flac").symlink_to(meeting)
    command_cost("demo", "--speed", "max", "--mqtt", "off", "--out", scratch / "compiled")
    print_header("ours", "CPU", "peer", "its CPU", "ratio")
    for command, flags, peer in (("replay", ["--speed", "max"], "diart"), ("diarize", [], "senko")):
        ours = command_cost(command, meeting, *flags, "--out", scratch / command).seconds / seconds
        report = subprocess.check_output([python, _RUNNER, peer, scratch, scratch / peer], text=True)
        theirs = float(report.split()[-1])
        print_row(f"`{command}`", f"{ours:.4f}", peer, f"{theirs:.4f}", f"1/{theirs / ours:.1f}")
