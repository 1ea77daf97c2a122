"""Measure every figure of docs/speed.md, on a machine that does nothing else. Linux only.

MEETING is a ten-minute recording of eight channels at 16 kHz, with its RTTM beside it.
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

from tools.speed import downstream, engine, peers, room, sharing

PARTS = {
    "peers": peers.side_by_side,
    "live": room.at_real_speed,
    "sinks": room.view_and_broker,
    "rooms": sharing.rooms_on_one_core,
    "jobs": sharing.two_jobs,
    "day": room.all_day,
    "inputs": engine.inputs,
    "methods": engine.methods,
    "downstream": downstream.one_and_eight_hours,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("meeting", type=Path, metavar="MEETING")
    parser.add_argument("--peers", metavar="PYTHON", help="the interpreter of the peers' environment")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    for name in args.only:
        # A child's peak memory starts from its parent's, so each part gets a fresh parent.
        with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as parent:
            peers_python = [args.peers] * (name == "peers")
            parent.submit(PARTS[name], args.meeting.resolve(), Path(scratch), *peers_python).result()


if __name__ == "__main__":
    main()
