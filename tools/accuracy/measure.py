"""Run the engine over labelled meetings (NAME.flac beside NAME.rttm) and print its accuracy as a Markdown table."""

import argparse
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from live_aib import Diarizer, Event
from live_aib.archive.labels import Label, read_rttm
from live_aib.audio.files import Recording
from tools.accuracy.figures import Figures, by_group, exact_counts, percent
from tools.tables import print_header, print_row


def labelled_meetings(paths: list[Path]) -> Iterator[tuple[Path, list[Label]]]:
    """The recordings among `paths`, and in those that are folders, each with its reference."""
    for path in paths:
        for audio in sorted(path.glob("*.flac")) if path.is_dir() else [path]:
            yield audio, [label for labels in read_rttm(audio.with_suffix(".rttm")).values() for label in labels]


def events_of(blocks: Iterable[np.ndarray], channels: int, rate: int = 16_000, **settings: object) -> list[Event]:
    diarizer = Diarizer(channels, rate, **settings)
    return [event for block in blocks for event in diarizer.push(block)] + diarizer.flush()


def report(name: str, meetings: list[Figures]) -> None:
    waits, final = np.concatenate([one.waits for one in meetings]), [one.final for one in meetings]
    print_row(
        name,
        percent(one.live for one in meetings),
        percent(final),
        *(percent(final, part) for part in ("missed", "false_alarm", "confusion")),
        exact_counts(meetings),
        f"{np.median(waits):.1f} s",
        f"{np.sum(waits <= 3)} of {len(waits)}",
        f"{sum(one.announced - one.found for one in meetings)} of {sum(one.announced for one in meetings)}",
        f"{100 * np.mean([one.withdrawn for one in meetings]):.1f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meetings", type=Path, nargs="+", help="recordings, or folders of them")
    parser.add_argument("--set", action="append", default=[], metavar="TOML", help="an engine setting: latency=6")
    parser.add_argument(
        "--starts",
        type=float,
        nargs="+",
        default=[0],
        metavar="S",
        help="hear each recording from each second",
    )
    args = parser.parse_args()
    settings, meetings = tomllib.loads("\n".join(args.set)), {}
    errors = ("live", "final", "missed", "false", "confused", "count exact")
    print_header("meetings", *errors, "median wait", "within 3 s", "speakers withdrawn", "relabelled")
    for path, reference in labelled_meetings(args.meetings):
        for start in args.starts:
            with Recording([str(path)]) as recording:
                events = events_of(recording.blocks(start), recording.channels, recording.rate, **settings)
            rest = [Label(max(0, s - start), e - start, who) for s, e, who in reference if e > start]
            name = f"{path.stem} from {start:g} s" if start else path.stem
            meetings[name] = Figures.of(rest, events)
            report(name, [meetings[name]])
    for group, members in by_group(meetings).items():
        report(f"**{group}**", members)


if __name__ == "__main__":
    main()
