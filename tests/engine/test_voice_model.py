import kaldi_native_fbank
import numpy as np
import onnx
import pytest

from live_aib import Diarizer, LiveAibError
from live_aib.engine.describing.voice_model import VoiceModel
from live_aib.engine.networks import hub_model
from live_aib.engine.segmentation.weights import REPOSITORY
from live_aib.kernels.fbank import fbank
from live_aib.timeline import Timeline


def write_model(path, body, frames="T", banks=80, output="B, D"):
    header = '<ir_version: 8, opset_import: ["": 13]>'
    graph = f"model (float[B, {frames}, {banks}] feats) => (float[{output}] embs) {{ {body} }}"
    onnx.save(onnx.parser.parse_model(header + graph), path)
    return str(path)


# A voice model in miniature: how each filter bank varies with each other one.
COVARIANCE = "turned = Transpose<perm = [0, 2, 1]>(feats) products = MatMul(turned, feats) embs = Flatten(products)"


def test_filter_banks_are_kaldis(demo_audio):
    signal = demo_audio[16_000:32_123, 0] * 2**15
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
    kaldi = kaldi_native_fbank.OnlineFbank(options)
    kaldi.accept_waveform(16_000, signal.tolist())
    np.testing.assert_allclose(fbank(signal), [kaldi.get_frame(i) for i in range(kaldi.num_frames_ready)], atol=5e-3)


@pytest.mark.parametrize("frames", ["T", 150])
def test_a_voice_model_is_one_more_stream(tmp_path, demo_audio, frames):
    write_model(tmp_path / "voice.onnx", COVARIANCE, frames)
    diarizer = Diarizer(1, voice_model=tmp_path, latency=6)
    timeline = Timeline(diarizer.push(demo_audio[: 18 * 16_000, 0]) + diarizer.flush())
    assert diarizer._tracker.memory.views["voice_model"].shape[1] == 80 * 80
    assert sum(timeline.talk_times.values()) > 14


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"body": COVARIANCE, "banks": 40}, "not filter banks"),
        ({"body": "embs = Relu(feats)", "output": "B, T, 80"}, "no embedding"),
    ],
)
def test_another_kind_of_model_is_refused(tmp_path, arguments, problem):
    with pytest.raises(LiveAibError, match=problem):
        VoiceModel(write_model(tmp_path / "other.onnx", **arguments))


def test_a_broken_or_missing_file_is_named(tmp_path):
    (tmp_path / "torn.onnx").write_text("version https://git-lfs")
    with pytest.raises(LiveAibError, match=r"torn\.onnx cannot be loaded"):
        VoiceModel(str(tmp_path / "torn.onnx"))
    for missing in ("models/campplus.onnx", str(tmp_path / "nothing"), "campplus"):
        with pytest.raises(LiveAibError, match="does not exist"):
            VoiceModel(missing)


def test_a_hub_id_is_fetched_and_checked():
    Diarizer(1)
    assert hub_model(REPOSITORY, None, "").suffix == ".onnx"
    with pytest.raises(LiveAibError, match="not filter banks"):
        VoiceModel(f"{REPOSITORY}/onnx/model_quantized.onnx")
