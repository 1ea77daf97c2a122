"""Scoring a collection of outputs against its labels."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from live_aib.archive.catalog import Labelled, is_one_recording, load_regions, load_turns, match
from live_aib.archive.labels import Label
from live_aib.archive.metric import Errors, believed_live, count_errors
from live_aib.errors import LiveAibError
from live_aib.events import SessionStart
from live_aib.session.log import EVENTS, read_events
from live_aib.session.rttm import RTTM


@dataclass(frozen=True)
class Score:
    final: Errors
    live: Errors | None  # None for a bare RTTM, which has no history
    true_speakers: int
    found_speakers: int


@dataclass
class Report:
    recordings: dict[str, Score] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)  # labelled, but without output
    notes: dict[str, list[str]] = field(default_factory=dict)  # what else the reader must know, and of which recordings

    @property
    def total(self) -> Score:
        """Sums of seconds, so that each recording weighs as much as its speech."""
        scores = self.recordings.values()
        live = [score.live for score in scores if score.live is not None]
        return Score(
            _sum(score.final for score in scores),
            _sum(live) if len(live) == len(scores) else None,
            sum(score.true_speakers for score in scores),
            sum(score.found_speakers for score in scores),
        )

    def note(self, remark: str, name: str) -> None:
        self.notes.setdefault(remark, []).append(name)


class Scorer:
    """Reads the labels at once, so that a fault in them shows before any long work.

    `collar` is in seconds on each side of a reference boundary.
    """

    def __init__(self, reference: Path, uem: Path | None = None, collar: float = 0.0) -> None:
        self._references, self._collar, self._uem = load_turns(reference), collar, uem
        if not any(labelled.labels for labelled in self._references):
            raise LiveAibError(f"{reference} holds no labels; give an RTTM file with SPEAKER lines or a folder of them")
        self._alone = is_one_recording(reference, self._references)
        regions = load_regions(uem) if uem else []
        self._regions = self._match(uem, regions) if uem else [None] * len(self._references)
        if uem and not any(found and found.labels for found in self._regions):
            raise LiveAibError(f"{uem} has no region for any labelled recording; check that they use the same names")

    def score(self, output: Path, latency: float | None = 1.0) -> Report:
        """The live error is what was believed `latency` seconds after each instant; None leaves it out."""
        outputs = load_turns(output)
        matched = self._match(output, outputs)
        if not any(_has_history(found) for found in matched):
            latency = None
        report = Report()
        for name, reference, found, regions in zip(
            self._names(), self._references, matched, self._regions, strict=True
        ):
            if self._uem and regions is None:
                report.note("Not in the UEM, so scored whole", name)
            if found is None:
                report.missing.append(name)
            elif _has_history(found) and not (found.source / RTTM).is_file():
                report.note("Unfinished, so scored as far as written", name)
            turns, within = found.labels if found else [], regions.labels if regions else None
            believed = None if latency is None else _believed(found, latency, report, name)
            report.recordings[name] = Score(
                count_errors(reference.labels, turns, within, self._collar),
                None if believed is None else count_errors(reference.labels, believed, within, self._collar),
                len({turn.speaker for turn in reference.labels}),
                len({turn.speaker for turn in turns}),
            )
        used = {id(found) for found in matched}
        for found in outputs:
            if id(found) not in used:
                report.note("No labels, so not scored", found.name)
        return report

    def _match(self, path: Path, offered: list[Labelled]) -> list[Labelled | None]:
        alone = self._alone and is_one_recording(path, offered)
        return match([reference.ids for reference in self._references], offered, alone=alone)

    def _names(self) -> list[str]:
        count = Counter(reference.name for reference in self._references)
        return [one.name if count[one.name] == 1 else f"{one.name} ({one.source})" for one in self._references]


def _has_history(found: Labelled | None) -> bool:
    return found is not None and (found.source / EVENTS).is_file()


def _believed(found: Labelled | None, latency: float, report: Report, name: str) -> list[Label] | None:
    if found is None:
        return []
    if not _has_history(found):
        return None
    start = next(read_events(found.source), None)
    if isinstance(start, SessionStart) and start.latency > latency:
        report.note(f"Made with more than {latency:g} s of delay; for a fair live error, use replay", name)
    return believed_live(read_events(found.source), latency)


def _sum(errors: Iterable[Errors]) -> Errors:
    return Errors(*map(sum, zip(*errors, strict=True)))
