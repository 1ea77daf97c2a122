"""Take one part out of the engine at a time, and print the errors that follow as a Markdown table.

The networks are not fitted again, so a row shows what the engine as shipped loses without the part.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import soundfile

from live_aib.engine.clustering import counting, streams
from live_aib.engine.clustering.judge import Judge
from live_aib.engine.describing.background import Background
from live_aib.engine.describing.voice import VoiceStream
from live_aib.engine.diarizer import FILE_LATENCY
from live_aib.engine.labelling import activity, labeller
from live_aib.engine.tracker import Tracker
from live_aib.kernels import bottleneck
from live_aib.kernels.jit import Floats, Integers
from tools.accuracy.figures import Figures, by_group, exact_counts, percent
from tools.accuracy.measure import labelled_meetings
from tools.tables import print_header, print_row
from tools.training.hear_meetings import store
from tools.training.rehearsal import Rehearsal


def changed(owner: object, name: str, change: Callable[[Any], Any]) -> Any:
    """A patch that passes the result of a function through `change`."""
    function = getattr(owner, name)
    return patch.object(owner, name, lambda *arguments: change(function(*arguments)))


def merges_in_time(joint: Floats, clusters: int = 1) -> tuple[Integers, None]:
    """In place of aIB: merge neighbours, whatever they hold, into clusters of about equal size."""
    merges = [(first, first + step) for step in 2 ** np.arange(12) for first in range(0, len(joint) - step, 2 * step)]
    return np.array(merges, np.int64).reshape(-1, 2), None


def without_places(hear: Callable[..., None] = Tracker.hear) -> Any:
    def deafened(tracker: Tracker, heard: Any) -> None:
        # The stored windows came at an array's pace, which must be kept.
        windows, array = tracker._local_speakers, bool(heard.live_pairs.any())
        windows.update = lambda _, last: type(windows).update(windows, array, last)
        hear(tracker, replace(heard, patterns=heard.patterns[:, :0], live_pairs=heard.live_pairs[:, :0]))

    return patch.object(Tracker, "hear", deafened)


def without_ubm() -> Iterator[Any]:
    yield patch.dict(streams.WEIGHTS, posteriors=0.0, adapted=0.0)
    yield patch.object(counting, "_LEAST_VARIETY", -np.inf)
    yield changed(activity, "kl_costs", np.zeros_like)
    rng = np.random.default_rng(0)
    yield changed(Background, "describe", lambda vector: rng.standard_normal(vector.shape, np.float32))


def without_voice_network() -> Iterator[Any]:
    yield patch.dict(streams.WEIGHTS, voice=0.0)
    rng = np.random.default_rng(0)
    yield changed(VoiceStream, "__call__", lambda vectors: rng.permuted(vectors, axis=1))


def without_realignment() -> Any:
    return changed(activity, "realign", lambda found: (np.full_like(found[0], -1), np.zeros_like(found[1])))


def realignment_alone() -> Any:
    """In place of the activity network: the KL path, wherever the short windows hear speech."""

    def decide(_: object, ticks: Any, first: int, end: int, *arguments: Any) -> Floats:
        paths: list[Integers] = []
        with changed(activity, "realign", lambda found: paths.append(found[0]) or found):
            count = activity.activity_features(ticks, first, end, *arguments).shape[1]
        speech = ticks.rows("local", first, end)[:, activity.SHORT, activity.SPEECH, None]
        return np.hstack([speech * np.eye(count)[paths[0]], np.zeros((end - first, activity.COUNTS))])

    return patch.object(activity.Activity, "__call__", decide)


def one_at_a_time() -> Any:
    return changed(labeller, "margins", lambda gains: np.where(gains == gains.max(axis=1, keepdims=True), gains, -1))


ROWS: dict[str, tuple[Callable[[], Any], dict[str, Any]]] = {
    "nothing": (list, {}),
    "the UBM": (without_ubm, {}),
    "the voice network": (without_voice_network, {}),
    "places": (lambda: [without_places()], {}),
    "aIB": (lambda: [patch.object(bottleneck, "agglomerate", merges_in_time)], {}),
    "sIB": (lambda: [patch.object(bottleneck, "refine", lambda joint, labels: labels)], {}),
    "KL realignment": (lambda: [without_realignment()], {}),
    "the activity network": (lambda: [realignment_alone()], {}),
    "simultaneous speakers": (lambda: [one_at_a_time()], {}),
    "the fitted tests, for NMI": (list, {"count_rule": "nmi"}),
    "the fitted tests, for MDL": (list, {"count_rule": "mdl"}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("meetings", type=Path, nargs="+", help="recordings at 16 kHz, or folders of them")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the front end's output between runs")
    parser.add_argument("--latency", type=float, default=FILE_LATENCY, help="1 adds the live error")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        stored = {}
        for path, reference in labelled_meetings(args.meetings):
            heard = (args.cache or Path(scratch)) / f"{path.stem}-{args.latency:g}.npz"
            if not heard.exists():
                store(soundfile.read(path, dtype="float32", always_2d=True)[0], [(0, 0, 0)], args.latency, heard)
            stored[path.stem] = heard, reference
        for index, row in enumerate(args.rows):
            patches, settings = ROWS[row]
            with ExitStack() as stack:
                for one in patches():
                    stack.enter_context(one)
                meetings = {
                    name: Figures.of(reference, Rehearsal(heard).run(Judge(), activity.Activity(), **settings))
                    for name, (heard, reference) in stored.items()
                }
            groups = by_group(meetings)
            if not index:
                print_header("without", *groups, "count exact")
            errors = (
                f"{percent(one.live for one in group)} / " * (args.latency == 1) + percent(one.final for one in group)
                for group in groups.values()
            )
            print_row(row, *errors, exact_counts(list(meetings.values())))


if __name__ == "__main__":
    main()
