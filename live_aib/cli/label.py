"""Put speakers on a transcript: Whisper's JSON, SRT or WebVTT."""

import argparse
import sys
from pathlib import Path

from live_aib.downstream.formats import TRANSCRIPTS, format_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION", help="a session folder")
    parser.add_argument("transcript", type=Path, metavar="TRANSCRIPT", help="of the same audio; - is standard input")
    parser.add_argument(
        "--format", type=str.lower, choices=TRANSCRIPTS, help="default: as --out ends, else the transcript's own"
    )
    parser.add_argument("--out", type=Path, help="a file (default: standard output)")


def run(args: argparse.Namespace) -> int:
    from live_aib.api import Timeline
    from live_aib.downstream.attribution import attribute
    from live_aib.downstream.labelled import labelled_text
    from live_aib.downstream.text import write_text
    from live_aib.downstream.transcript import read_transcript

    timeline = Timeline.load(args.session)
    transcript = read_transcript(args.transcript)
    attribute(transcript.segments, timeline)
    format = args.format or format_of(args.out, TRANSCRIPTS) or transcript.format
    text = labelled_text(transcript, timeline, format, timeline.title)
    write_text(text, args.out, inputs=[args.transcript, *timeline.audio])
    if orphans := sum(segment.speaker is None for segment in transcript.segments):
        print(
            f"live-aib: {orphans} of {len(transcript.segments)} segments have no speaker, as nobody spoke near their "
            "times; if that is many, check that the transcript is of this session's audio",
            file=sys.stderr,
        )
    return 0
