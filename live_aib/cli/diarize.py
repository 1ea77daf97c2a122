"""Diarize finished recordings, or whole folders of them."""

import argparse
from contextlib import closing
from pathlib import Path

from live_aib.cli.options import add_engine_options, config_from
from live_aib.cli.score import add_scoring_options
from live_aib.errors import LiveAibError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="recordings, or folders to search; - is standard input")
    add("--out", type=Path, required=True, metavar="DIR", help="gets a session folder for each; run again to resume")
    add("--array", metavar="GLOB", help="the matching files of each folder are the microphones of one array")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--jobs", type=_count, default=1, metavar="N", help="recordings at once, each on a core (default: 1)")
    add("--cluster", metavar="ADDRESS", help="run on this Dask scheduler's workers, over shared storage")
    add_engine_options(parser)
    add = parser.add_argument_group("the papers' systems").add_argument
    add("--method", dest="papers.method", choices=["live", "aib", "multistream", "hmm-gmm"], help="(default: live)")
    add("--streams", dest="papers.streams", type=_names, metavar="LIST", help="any of mfcc,tdoa,modulation,fdlp")
    add("--speech", type=Path, metavar="RTTM", help="take the speech from these labels, a file or a folder")
    scoring = parser.add_argument_group("scoring")
    scoring.add_argument("--score", type=Path, metavar="REFERENCE", help="then score against these RTTM labels")
    add_scoring_options(scoring)


def run(args: argparse.Namespace) -> int:
    from live_aib.archive.finding import STDIN, find_recordings
    from live_aib.archive.planning import plan_jobs
    from live_aib.archive.workers import run_jobs
    from live_aib.cli.diarize_progress import Tally

    config = config_from(args)
    if config.papers.method == "live" and (args.speech or vars(args)["papers.streams"]):
        raise LiveAibError("--speech and --streams are for the papers' systems; choose one with --method")
    if (args.uem or args.collar) and not args.score:
        raise LiveAibError("--uem and --collar are for scoring; give the labels with --score")
    if STDIN in args.paths and (len(args.paths) > 1 or args.cluster):
        raise LiveAibError("standard input cannot go with other recordings or to a cluster; give it alone")
    if args.score:
        from live_aib.archive.scoring import Scorer
        from live_aib.cli.score_report import as_table

        scorer = Scorer(args.score, args.uem, args.collar)
    recordings = find_recordings(args.paths, args.array)
    try:
        args.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LiveAibError(f"cannot create the folder {args.out}: {error.strerror}; choose another --out") from None
    jobs = plan_jobs(recordings, args.out, args.speech)
    with Tally(jobs, args.out) as tally, closing(run_jobs(jobs, config, args.jobs, args.cluster)) as outcomes:
        for job, outcome in outcomes:
            tally.add(job, outcome)
    if args.score:
        one_session = len(jobs) == 1 and not tally.failed  # which goes with one reference, whatever their names
        print(as_table(scorer.score(jobs[0].folder if one_session else args.out, latency=None)))
    if tally.failed and len(jobs) > 1:
        raise LiveAibError(f"{tally.failed} of {len(jobs)} recordings failed; mend them and run this command again")
    return 1 if tally.failed else 0


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 up, not {text!r}")
    return int(text)
