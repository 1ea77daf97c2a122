"""Rebuild the papers' comparisons on labelled recordings, given their reference speech, as a Markdown table."""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from live_aib.papers.estimates import PAPER_STREAMS
from live_aib.papers.systems import label
from live_aib.settings.papers import PaperSettings
from tools.papers.meetings import load_meetings
from tools.tables import print_header, print_row

TWO, FOUR = PAPER_STREAMS["hmm-gmm"], PAPER_STREAMS["multistream"]
SYSTEMS = {
    "`aib`": PaperSettings(method="aib"),
    "`aib`, MDL": PaperSettings(method="aib", count_rule="mdl"),
    "`aib`, no realignment": PaperSettings(method="aib", realign=False),
    "`multistream`, two streams": PaperSettings(method="multistream", streams=TWO),
    "`multistream`, two streams, no sIB": PaperSettings(method="multistream", streams=TWO, sequential=False),
    "`multistream`": PaperSettings(method="multistream"),
    "`multistream`, no sIB": PaperSettings(method="multistream", sequential=False),
    "`multistream`, MDL": PaperSettings(method="multistream", count_rule="mdl"),
    "`multistream`, no realignment": PaperSettings(method="multistream", realign=False),
    "`hmm-gmm`": PaperSettings(method="hmm-gmm"),
    "`hmm-gmm`, four streams": PaperSettings(method="hmm-gmm", streams=FOUR),
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meetings", type=Path, help="a folder of recordings, each with NAME.rttm beside it")
    args = parser.parse_args(arguments)
    with threadpool_limits(1):
        meetings = load_meetings(args.meetings, FOUR)
        seconds = sum(meeting.features.speech.duration for meeting in meetings)
        groups = dict.fromkeys(meeting.name.split("-")[0] for meeting in meetings)
        label(meetings[0].features, SYSTEMS["`multistream`"])  # compiles the kernels
        print_header("system", *groups, "count exact", "CPU ms per audio s")
        for name, settings in SYSTEMS.items():
            began, errors, exact = time.process_time(), defaultdict(list), 0
            found = [label(meeting.features, settings) for meeting in meetings]
            cost = 1000 * (time.process_time() - began) / seconds
            for meeting, labels in zip(meetings, found, strict=True):
                errors[meeting.name.split("-")[0]].append(meeting.error(labels))
                exact += len(set(labels.tolist())) == meeting.error.speakers
            means = (f"{np.mean(errors[group]):.1f}" for group in groups)
            print_row(name, *means, f"{exact} of {len(meetings)}", f"{cost:.2f}")
    front_end = 1000 * sum(meeting.front_end_seconds for meeting in meetings) / seconds
    print(f"\nDecoding, beamforming and all four streams: {front_end:.2f} CPU ms per audio s.")


if __name__ == "__main__":
    main()
