"""Measure the diarization error rate against your own labels."""

import argparse
import math
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", type=Path, metavar="REFERENCE", help="an RTTM file, or a folder of them")
    add("output", type=Path, metavar="OUTPUT", help="a session folder or an RTTM file, or a folder of those")
    add_scoring_options(parser)
    add("--latency", type=_seconds, default=1.0, metavar="SECONDS", help="delay of the live error (default: 1)")
    add("--json", action="store_true", help="print JSON in place of the table")


def add_scoring_options(parser: argparse._ActionsContainer) -> None:
    add = parser.add_argument
    add("--collar", type=_seconds, default=0.0, metavar="SECONDS", help="unscored on each side of a true boundary")
    add("--uem", type=Path, metavar="PATH", help="score only the regions in this UEM file, or in a folder of them")


def run(args: argparse.Namespace) -> int:
    from live_aib.archive.scoring import Scorer
    from live_aib.cli.score_report import as_json, as_table

    report = Scorer(args.reference, args.uem, args.collar).score(args.output, args.latency)
    print(as_json(report) if args.json else as_table(report))
    return 0


def _seconds(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give seconds from 0 up, such as 0.25, not {text!r}")
