"""Write a session's turns in another tool's format, or each speaker's audio."""

import argparse
import sys
from pathlib import Path

from live_aib.downstream.formats import EXPORTS, SOUNDS, format_of
from live_aib.errors import LiveAibError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION", help="a session folder")
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=[*EXPORTS, *SOUNDS],
        help="audio is a track for each speaker, clips a file for each turn (default: as --out ends, else rttm)",
    )
    parser.add_argument("--out", type=Path, help="a file (default: standard output); for audio and clips, a folder")


def run(args: argparse.Namespace) -> int:
    from live_aib.api import Timeline
    from live_aib.downstream.text import write_text

    timeline = Timeline.load(args.session)
    if args.format not in SOUNDS:
        format = args.format or format_of(args.out, EXPORTS) or "rttm"
        write_text(timeline.export(format), args.out, inputs=timeline.audio)
        return 0
    if args.out is None:
        raise LiveAibError(f"--format {args.format} writes several files; give a folder with --out")

    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Beamforming", total=timeline.duration)
        paths = timeline.export_audio(
            args.out, clips=args.format == "clips", progress=lambda seconds: bar.update(task, completed=seconds)
        )
    print("".join(f"{path}\n" for path in paths), end="")
    return 0
