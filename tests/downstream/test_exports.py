"""Every export, read back by somebody else's reader."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from live_aib import Timeline
from live_aib.cli.main import main
from live_aib.downstream.exports import WRITERS
from live_aib.downstream.formats import EXPORTS
from live_aib.downstream.text import one_line
from tests.downstream.sessions import AWKWARD_NAMES, TURNS, write_session


def read_rttm(path):
    from pyannote.database.util import load_rttm

    tracks = (track for annotation in load_rttm(path).values() for track in annotation.itertracks(yield_label=True))
    return [(segment.start, segment.end, label) for segment, _, label in tracks]


def read_json(path):
    turns = json.loads(path.read_bytes())["turns"]
    return [(turn["start"], turn["end"], turn["name"] or turn["speaker"]) for turn in turns]


def read_csv(path):
    table = pd.read_csv(path, keep_default_na=False)
    return [(row.start, row.end, row.name or row.speaker) for row in table.itertuples()]


def read_vtt(path):
    import webvtt

    def seconds(timestamp):
        return timestamp.in_milliseconds() / 1000

    cues = webvtt.read(str(path), strict=True)
    assert all(cue.voice.split() == cue.text.split() for cue in cues)
    return [(seconds(cue.start_time), seconds(cue.end_time), cue.text) for cue in cues]


def read_audacity(path):
    from crowsetta.formats.seq import AudSeq

    labels = AudSeq.from_file(path)
    return list(zip(labels.start_times, labels.end_times, labels.labels, strict=True))


def read_eaf(path):
    from pympi import Eaf

    eaf = Eaf(str(path))
    spans = ((tier, span) for tier in eaf.get_tier_names() for span in eaf.get_annotation_data_for_tier(tier))
    return [(start / 1000, end / 1000, tier) for tier, (start, end, _) in spans]


def read_textgrid(path):
    from praatio.textgrid import openTextgrid

    grid = openTextgrid(str(path), includeEmptyIntervals=False, reportingMode="error")
    assert grid.validate("error")
    return [(start, end, tier.name) for tier in grid.tiers for start, end, _ in tier.entries]


def read_seglst(path):
    segments = pytest.importorskip("meeteval.io").SegLST.load(path)
    return [(float(entry["start_time"]), float(entry["end_time"]), entry["speaker"]) for entry in segments]


READERS = {format: globals()[f"read_{format}"] for format in EXPORTS if format != "html"}  # Chromium reads that


def exported(session, format):
    out = session.parent / f"out{EXPORTS[format]}"
    assert main(["export", str(session), "--out", str(out)]) == 0
    return sorted(READERS[format](out))


@pytest.mark.parametrize("format", READERS)
@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_a_reader_gets_the_turns_and_names(tmp_path, format, name):
    turns = exported(write_session(tmp_path / "a meeting", names={"S1": name}), format)
    label = turns[0][2]
    assert turns == [(start, end, label if speaker == "S1" else speaker) for speaker, start, end in TURNS]
    if format == "rttm":
        assert [c for c in label if c.isalnum()] == [c for c in name if c.isalnum()]
    elif format == "csv" and name.startswith("="):
        assert label == f"'{name}"
    else:
        assert label == (name if format == "json" else one_line(name))


@pytest.mark.parametrize("format", sorted(READERS.keys() - {"json", "csv"}))  # which also hold the ids
@pytest.mark.parametrize("names", [{"S1": "Al", "S2": "Al"}, {"S1": "S2"}, {"S1": "\n", "S2": " "}])
def test_namesakes_stay_apart(tmp_path, format, names):
    assert len({label for _, _, label in exported(write_session(tmp_path / "s", names=names), format)}) == 3


@pytest.mark.parametrize("format", ["json", "csv", "vtt", "eaf", "textgrid", "seglst"])  # the others are empty files
def test_a_silent_session(tmp_path, format):
    assert exported(write_session(tmp_path / "s", turns=[]), format) == []


@pytest.mark.parametrize("format", ["eaf", "textgrid", "vtt"])
def test_touching_and_vanishing_turns_after_many_hours(tmp_path, format):
    turns = [("S1", 0.0, 0.1 + 0.2), ("S1", 0.3, 1.0), ("S2", 2.0, 2.0001), ("S2", 359999.9996, 360001.0)]
    expected = [(0, 0.3, "S1"), (0.3, 1, "S1"), (360000, 360001, "S2")]
    assert exported(write_session(tmp_path / "s", turns), format) == expected


def test_each_listed_format_has_a_writer():
    assert WRITERS.keys() == EXPORTS.keys()


def test_standard_output_is_utf_8_in_any_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    session = write_session(tmp_path / "s", names={"S1": "Zoë"})
    output = subprocess.check_output([sys.executable, "-m", "live_aib", "export", session, "--format", "audacity"])
    assert output.decode().startswith("0.500000\t4.000000\tZoë\n")


def test_the_log_is_never_written_over(tmp_path, capsys):
    log = write_session(tmp_path / "s") / "events.jsonl"
    before = log.read_bytes()
    assert main(["export", str(log.parent), "--out", str(log)]) == 1
    assert "destroy" in capsys.readouterr().err
    assert log.read_bytes() == before


@pytest.mark.parametrize(("words", "names"), [(["Ada", "L."], {"S1": "Ada L."}), (["-x"], {"S1": "-x"}), ([""], {})])
def test_the_name_command(tmp_path, words, names):
    session = write_session(tmp_path / "s", names={"S1": "old"})
    assert main(["name", str(session), "S1", *words]) == 0
    assert Timeline.load(session).names == names
    assert (session / "turns.rttm").read_text() == Timeline.load(session).export("rttm")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("name {} S9 Ada", "S1, S2, S3"),
        ("name {} S1", "give the name"),
        ("export {}/nowhere", "not a session"),
        ("export {} --out {}", "cannot write"),
        ("export {} --format audio", "--out"),
        ("export {} --format audio --out {}/tracks", "has no audio"),
        ("browse {}/nowhere", "not a session"),
        ("browse {} --port 70000", "no port"),
        ("label {} {}/missing.srt", "cannot read"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, capsys, command, cause):
    session = write_session(tmp_path / "s")
    assert main([word.format(session) for word in command.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
