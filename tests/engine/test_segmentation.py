from itertools import permutations

import numpy as np
import pytest

from live_aib import LiveAibError
from live_aib.engine.networks import Network, hub_model
from live_aib.engine.rolling import Rolling
from live_aib.engine.segmentation import weights
from live_aib.engine.segmentation.network import CLASSES, FRAME_SPAN, FRAME_STEPS, Window, load_layers
from live_aib.engine.segmentation.segmenter import SPEECH, Segmenter, find_speech
from live_aib.engine.ticks import TICK


def segmenter_of(signal):
    beam = Rolling()
    beam.append(samples=signal[: len(signal) // TICK * TICK].reshape(-1, TICK))
    return Segmenter(beam)


@pytest.mark.parametrize("gain", [1, 1e-6, 1e6])
@pytest.mark.parametrize("second", [0, 17, 40])
def test_a_window_heard_in_one_go_is_the_published_model(demo_audio, second, gain):
    signal = demo_audio[second * 16_000 :, 0][: 6 * 16_000]
    expected = np.exp(Network(hub_model(weights.REPOSITORY, "onnx/model.onnx", ""))(signal[None]))
    rows = load_layers("").filter_bank(signal * np.float32(gain))
    found = Window(load_layers("")).hear(rows[: (len(expected) - 1) * FRAME_STEPS + FRAME_SPAN], 0)
    # The slots' order is a toss-up, which the rounding of the quantized weights can turn.
    orders = (
        [CLASSES.index(tuple(sorted(to[slot] for slot in who))) for who in CLASSES] for to in permutations(range(3))
    )
    assert min(np.abs(found[:, order] - expected).mean() for order in orders) < 0.03


def test_a_window_that_grows_agrees_with_one_heard_afresh(demo_audio):
    segmenter, errors = segmenter_of(demo_audio[:, 0]), []
    for first in range(0, 400, 80):
        assert len(segmenter(0, first, first + 40)) == 40
        for end in range(first + 45, first + 81, 5):
            newest, afresh = segmenter(0, first, end), segmenter_of(demo_audio[:, 0])(0, first, end)
            assert len(newest) == 15
            errors.append(np.abs(newest - afresh[-15:])[:, SPEECH:].mean())
    assert np.mean(errors) < 0.02


def test_windows_do_not_depend_on_what_was_asked_before(demo_audio):
    segmenter, rng = segmenter_of(demo_audio[:, 0]), np.random.default_rng(0)
    for track in range(12):
        first = int(rng.integers(200))
        window = track, first, first + int(rng.choice([1, 2, 40, 100]))
        np.testing.assert_allclose(segmenter(*window), segmenter_of(demo_audio[:, 0])(*window), atol=0.05)


def test_digital_silence_is_no_speech():
    assert find_speech(np.zeros(100 * TICK, np.float32)) == []


def test_the_cache_of_parts_may_be_torn_or_unwritable(tmp_path, monkeypatch):
    expected = weights.load_parts("")
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    weights.load_parts("")
    (cached,) = tmp_path.rglob("*.npz")
    whole = cached.read_bytes()
    cached.write_bytes(whole[:1000])
    np.testing.assert_equal(weights.load_parts(""), expected)
    assert cached.stat().st_size == len(whole)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(cached))  # a file, so no folder fits in it
    np.testing.assert_equal(weights.load_parts(""), expected)


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs"])
def test_another_file_under_the_models_name_is_refused(tmp_path, content):
    (tmp_path / weights.MODEL_FILE).write_bytes(content)
    with pytest.raises(LiveAibError, match="fetch it again"):
        weights.load_parts(str(tmp_path))
