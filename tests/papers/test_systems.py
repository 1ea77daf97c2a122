"""The papers' systems on the demo meeting, and their tools."""

import shutil
import tomllib

import numpy as np
import pytest

from live_aib import LiveAibError, demo
from live_aib.archive.labels import Label, read_rttm
from live_aib.archive.metric import count_errors
from live_aib.papers.estimates import completed
from live_aib.papers.mixtures import Mixtures
from live_aib.papers.relevance import combined_posteriors, posteriors
from live_aib.papers.steps import Speech
from live_aib.papers.streams import extract
from live_aib.papers.systems import diarize, label
from live_aib.settings.config import load_config
from live_aib.settings.papers import PaperSettings
from live_aib.timeline import Timeline
from tools.papers import compare, estimate
from tools.papers.speaker_error import SpeakerError

REFERENCE = read_rttm(demo.REFERENCE)["meeting"]
SPEECH = [turn[:2] for turn in REFERENCE]
METHODS = ["aib", "multistream", "hmm-gmm"]


@pytest.fixture(scope="module")
def features(demo_audio):
    return extract([demo_audio], 4, 16_000, compare.FOUR, SPEECH)


@pytest.fixture
def folder(tmp_path):
    shutil.copy(demo.MEETING, tmp_path)
    shutil.copy(demo.REFERENCE, tmp_path)
    return tmp_path


def run(blocks, channels, speech, **papers):
    events = diarize(blocks, channels, 16_000, load_config(None, {"papers": papers}), speech)
    return [Label(turn.start, turn.end, turn.speaker) for turn in Timeline(events).turns]


def test_the_streams_have_the_papers_dimensions(features):
    sizes = {name: stream.shape[2] for name, stream in features.streams.items()}
    assert sizes == {"mfcc": 19, "modulation": 26, "fdlp": 19, "tdoa": 3}


@pytest.mark.parametrize("method", METHODS)
def test_given_the_head_count_each_method_finds_the_talkers(features, method):
    labels = label(features, PaperSettings(method=method), 3, 3)
    assert len(set(labels.tolist())) == 3
    assert SpeakerError(REFERENCE, features.speech)(labels) < 8


def test_the_quick_speaker_error_is_pyannotes_confusion(features):
    labels = np.random.default_rng(0).integers(4, size=len(features.speech.steps) // 20 + 1).repeat(20)
    labels = labels[: len(features.speech.steps)]
    turns = [Label(turn.start, turn.end, turn.speaker) for turn in Timeline(features.speech.events(labels)).turns]
    errors = count_errors(REFERENCE, turns)
    assert errors.false_alarm == pytest.approx(0, abs=1e-6)
    assert SpeakerError(REFERENCE, features.speech)(labels) == pytest.approx(100 * errors.confusion / errors.speech)


def test_block_sizes_change_nothing(demo_audio):
    blocks = np.split(demo_audio, np.sort(np.random.default_rng(0).integers(len(demo_audio), size=40)))
    assert run(blocks, 4, SPEECH, method="multistream") == run([demo_audio], 4, SPEECH, method="multistream")


def test_without_a_reference_the_speech_is_found(demo_audio):
    errors = count_errors(REFERENCE, run([demo_audio], 4, None, method="multistream"))
    assert (errors.missed + errors.false_alarm) / errors.speech < 0.15


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("samples", [0, 1, 3000, 40_000])
def test_silence_and_scraps_are_no_mistake(demo_audio, method, samples):
    assert run([np.zeros((samples, 2), np.float32)], 2, None, method=method) == []
    turns = run([demo_audio[16_000:][:samples]], 4, [(0, 9)], method=method)
    assert sum(turn.end - turn.start for turn in turns) == pytest.approx(samples / 16_000, abs=1e-3)


def test_one_microphone_has_no_delays(demo_audio):
    assert completed(PaperSettings(method="multistream"), ["mfcc", "fdlp"]).streams == ("mfcc", "fdlp")
    with pytest.raises(LiveAibError, match="two working microphones"):
        run([demo_audio[:, :1]], 1, SPEECH, method="multistream", streams=["tdoa"])


def test_streams_are_combined_as_a_weighted_mean_of_posteriors(features):
    chunks, streams = features.speech.chunks(2.5), features.streams
    parts = [posteriors(name, streams[name], chunks) for name in ("mfcc", "tdoa")]
    combined = combined_posteriors(streams, {"mfcc": 0.7, "tdoa": 0.3}, chunks)
    assert combined == pytest.approx(0.7 * parts[0] + 0.3 * parts[1], abs=1e-6)
    assert combined.sum(axis=1) == pytest.approx(1, abs=1e-4)


def test_a_single_gaussians_likelihood_is_the_textbooks():
    frames = np.random.default_rng(0).normal(0.5, 0.7, (200, 5, 3)).astype(np.float32)
    mixtures = Mixtures({"mfcc": frames}, {"mfcc": 1.0})
    mean, variance = frames.mean(axis=(0, 1)), frames.var(axis=(0, 1))
    expected = -0.5 * ((frames - mean) ** 2 / variance + np.log(2 * np.pi * variance)).sum(axis=2).mean(axis=1)
    assert mixtures.log_likelihoods(mixtures.fit(np.ones(200, bool), 1)) == pytest.approx(expected, abs=1e-3)


def test_chunks_never_span_a_pause():
    speech = Speech([(4, 9), (0, 1), (0.5, 2), (20, 30)], duration=22.5)
    assert speech.steps[speech.chunks(2.5)].tolist() == [0, 40, 65, 200]


def test_estimated_weights_are_a_settings_file(folder, capsys):
    estimate.main([str(folder), "--streams", "mfcc", "tdoa"])
    papers = load_config(None, tomllib.loads(capsys.readouterr().out)).papers
    assert (papers.method, papers.streams, sum(papers.weights)) == ("multistream", ("mfcc", "tdoa"), pytest.approx(1))


def test_the_comparison_has_a_row_for_each_system(folder, capsys):
    compare.main([str(folder)])
    rows = [line.split(" | ")[0][2:] for line in capsys.readouterr().out.splitlines() if line.startswith("| `")]
    assert rows == list(compare.SYSTEMS)
