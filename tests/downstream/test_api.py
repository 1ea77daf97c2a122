"""The public Python API, and the examples in its docs."""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import live_aib
from live_aib import demo
from tests.downstream.sessions import TURNS, session_start, write_session

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLES = [
    pytest.param(code, id=f"{page}-{number}")
    for page in ("python.md", "events.md")
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL))
]


@pytest.fixture
def excerpt(tmp_path, demo_audio):
    soundfile.write(tmp_path / "meeting.flac", demo_audio[: 13 * 16_000], 16_000)
    return tmp_path / "meeting.flac"


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_in_the_docs(code, excerpt, tmp_path, monkeypatch, capsys):
    write_session(tmp_path / "session", start=session_start([excerpt]))
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert re.search(r"S\d|Chair|4 turns", capsys.readouterr().out)


def test_importing_the_package_imports_nothing_else():
    code = "import live_aib, sys; print(*(m for m in sys.modules if m.startswith(('live_aib', 'numpy'))))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["live_aib"]


def test_each_public_name_exists_and_no_other():
    assert all(getattr(live_aib, name) for name in live_aib.__all__)
    assert not hasattr(live_aib, "Diariser")


def test_replay_yields_what_the_diarizer_returns(excerpt):
    async def collect():
        return [event async for event in live_aib.replay(excerpt, speed=None, latency=2)]

    diarizer = live_aib.Diarizer(4, 16_000, latency=2)
    expected = diarizer.push(soundfile.read(excerpt, dtype="float32")[0]) + diarizer.flush()
    assert live_aib.Timeline(expected).turns
    assert asyncio.run(collect()) == expected


def test_diarize_takes_a_file_for_each_microphone_and_settings(excerpt, tmp_path):
    files = [tmp_path / f"mic{number}.wav" for number in range(4)]
    for file, samples in zip(files, soundfile.read(excerpt, dtype="int16")[0].T, strict=True):
        soundfile.write(file, samples, 16_000)
    timeline = live_aib.diarize(files, geometry=np.array(demo.GEOMETRY))
    assert timeline.turns == live_aib.diarize(excerpt, geometry=demo.GEOMETRY).turns != []
    assert (timeline.title, timeline.finished, timeline.duration) == ("mic0", True, 13)
    assert [path.stem for path in timeline.export_audio(tmp_path / "out")] == timeline.speakers


def test_diarize_runs_the_papers_methods(excerpt):
    assert len(live_aib.diarize(excerpt, method="aib", speakers=2, speech=[(0.8, 6.2), (6.7, 12.6)]).speakers) == 2


@pytest.mark.parametrize(
    ("settings", "cause"), [({"speeker": 2}, "speeker"), ({"method": "magic"}, "magic"), ({"latency": -1}, "latency")]
)
def test_a_bad_setting_is_named(excerpt, settings, cause):
    with pytest.raises(live_aib.LiveAibError, match=cause):
        live_aib.diarize(excerpt, **settings)


def test_the_annotation_has_the_turns_and_names(tmp_path):
    annotation = live_aib.Timeline.load(write_session(tmp_path / "s", names={"S1": "Ada L."})).to_annotation()
    tracks = [(label, segment.start, segment.end) for segment, _, label in annotation.itertracks(yield_label=True)]
    assert tracks == [(speaker.replace("S1", "Ada L."), start, end) for speaker, start, end in TURNS]
    assert annotation.uri == "s"


def test_a_missing_extra_is_named_with_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyannote.core", None)
    with pytest.raises(live_aib.LiveAibError, match=re.escape('pip install ".[pyannote]"')):
        live_aib.Timeline().to_annotation()
