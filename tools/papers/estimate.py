"""Estimate stream weights and thresholds from labelled recordings, by smoothed speaker error.

    python -m tools.papers.estimate MEETINGS [--method M] [--streams S ...] > room.toml
    live-aib diarize RECORDING --config room.toml --out DIR

MEETINGS holds recordings, each with NAME.rttm beside it. With --shipped, the estimates for every method and
combination of streams are written to live_aib/papers/estimates.toml instead.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from threadpoolctl import threadpool_limits

from live_aib.errors import LiveAibError
from live_aib.papers.estimates import PAPER_STREAMS, PATH, wanted_streams
from live_aib.settings.papers import PaperSettings
from tools.papers.meetings import Meeting, load_meetings
from tools.papers.search import default_divisions, estimate

ALL_STREAMS = PAPER_STREAMS["multistream"]
SHIPPED = [
    PaperSettings(method="aib"),
    *(
        PaperSettings(method="multistream", streams=streams)
        for count in range(1, len(ALL_STREAMS) + 1)
        for streams in combinations(ALL_STREAMS, count)
    ),
    PaperSettings(method="hmm-gmm"),
    PaperSettings(method="hmm-gmm", streams=ALL_STREAMS),
]


def estimated_table(meetings: Sequence[Meeting], settings: PaperSettings, header: str) -> str:
    """The estimate as a TOML table, with the settings that are not defaults."""
    print(f"searching {settings.method}: {', '.join(wanted_streams(settings))}", file=sys.stderr)
    found, error = estimate(meetings, settings, default_divisions(settings))
    changed = [name for name in found.__struct_fields__ if getattr(found, name) != getattr(PaperSettings(), name)]
    lines = [f"{name} = {json.dumps(getattr(found, name))}\n" for name in changed]
    return f"{header}  # smoothed speaker error {error:.1f} %\n{''.join(lines)}"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("meetings", type=Path)
    parser.add_argument("--method", choices=PAPER_STREAMS, default="multistream")
    parser.add_argument("--streams", nargs="+", choices=ALL_STREAMS, default=(), help="default: the paper's")
    parser.add_argument("--count-rule", choices=("nmi", "mdl"), default="nmi")
    parser.add_argument("--shipped", action="store_true")
    args = parser.parse_args(arguments)
    settings = PaperSettings(method=args.method, streams=tuple(dict.fromkeys(args.streams)), count_rule=args.count_rule)
    try:
        with threadpool_limits(1):
            meetings = load_meetings(args.meetings, ALL_STREAMS if args.shipped else wanted_streams(settings))
            if args.shipped:
                tables = [estimated_table(meetings, one, "[[papers]]") for one in SHIPPED]
                origin = "# Written by `python -m tools.papers.estimate --shipped`; docs/papers.md says from what.\n"
                PATH.write_text("\n".join([origin, *tables]), encoding="utf-8")
            else:
                print(estimated_table(meetings, settings, "[papers]"), end="")
    except LiveAibError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
