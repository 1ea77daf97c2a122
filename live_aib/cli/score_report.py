"""A scoring report as a table or as JSON."""

import json

from rich.cells import cell_len

from live_aib.archive.metric import Errors
from live_aib.archive.scoring import Report, Score
from live_aib.room.view.text import clock, printable


def as_json(report: Report) -> str:
    def entry(score: Score) -> dict[str, object]:
        return {
            "speech_seconds": round(score.final.speech, 6),
            "final": _percentages(score.final),
            "live": None if score.live is None else _percentages(score.live),
            "true_speakers": score.true_speakers,
            "found_speakers": score.found_speakers,
        }

    recordings = {name: entry(score) for name, score in report.recordings.items()}
    whole = {"recordings": recordings, "total": entry(report.total), "missing": report.missing, "notes": report.notes}
    return json.dumps(whole, indent=1)


def as_table(report: Report) -> str:
    """Plain columns, which no narrow terminal cuts short."""
    live = any(score.live is not None for score in report.recordings.values())
    parts = ["miss", "false", "conf"]
    rows = [["recording", "speech", "found", "final", *parts, *(["live", *parts] if live else [])]]
    for name, score in [*report.recordings.items(), ("total", report.total)]:
        kinds = [score.final, score.live or Errors()] if live else [score.final]
        rates = ["-" if rate is None else f"{rate:.1f}" for kind in kinds for rate in _percentages(kind).values()]
        rows.append(
            [printable(name), clock(score.final.speech), f"{score.found_speakers}/{score.true_speakers}", *rates]
        )
    first, *widths = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
    lines = [
        "  ".join([name + " " * (first - cell_len(name)), *map(str.rjust, cells, widths)]) for name, *cells in rows
    ]
    lines += ["", "Errors in % of speaker time: missed, false alarm, confusion. Speakers found/true."]
    notes = {"No output, so counted as missed": report.missing, **report.notes}
    return "\n".join(lines + [printable(f"{note}: {', '.join(names)}") for note, names in notes.items() if names])


def _percentages(errors: Errors) -> dict[str, float | None]:
    """Of the reference's speaker time; None where there is none."""
    parts = {"missed": errors.missed, "false_alarm": errors.false_alarm, "confusion": errors.confusion}
    seconds = {"der": sum(parts.values()), **parts}
    return {name: round(100 * wrong / errors.speech, 6) if errors.speech else None for name, wrong in seconds.items()}
