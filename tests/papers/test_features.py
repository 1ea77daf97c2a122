"""The papers' own kernels, on signals whose answer is known."""

import numpy as np
import pytest
import scipy.fft
import scipy.linalg

from live_aib.kernels import fdlp, modulation
from live_aib.kernels.features import MELS, mel_filters
from live_aib.kernels.spectra import FRAME_RATE, HOP, RATE, stft
from live_aib.kernels.wiener import GAIN_FLOOR, wiener

TIME = np.arange(4 * RATE) / RATE
STREAMS = [(modulation.modulation_spectrum, 26), (fdlp.fdlp, 19)]


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def tone(frequency, amplitude=1.0):
    return (amplitude * np.sin(2 * np.pi * frequency * TIME)).astype(np.float32)


def band_of(frequency, bands):
    return int(mel_filters(np.array([frequency]), bands, 60, 7600).argmax())


@pytest.mark.parametrize(("stream", "dimensions"), STREAMS)
@pytest.mark.parametrize("samples", [HOP, 8000, 8319, RATE, RATE + 1, 50_000])
@pytest.mark.parametrize("level", [0, 1])
def test_a_finite_row_for_each_hop(stream, dimensions, samples, level):
    features = stream(level * noise(samples))
    assert features.shape == (samples // HOP, dimensions)
    assert features.dtype == np.float32
    assert np.isfinite(features).all()


@pytest.mark.parametrize(("stream", "_"), STREAMS)
def test_gain_does_not_matter(stream, _):
    np.testing.assert_allclose(stream(1e-4 * noise(RATE)), stream(noise(RATE)), atol=0.01)


@pytest.mark.parametrize(("rate", "kept"), [(1, 0.98), (modulation.CUTOFF, 0.5**0.5), (16, 0)])
def test_modulation_keeps_slow_changes_and_drops_fast_ones(rate, kept):
    signal = tone(1000, np.exp(0.5 * np.sin(2 * np.pi * rate * TIME))) + tone(3000)  # log energy swings by 1
    bands = scipy.fft.idct(modulation.modulation_spectrum(signal), norm="ortho")[FRAME_RATE:-FRAME_RATE]
    contrast = bands[:, band_of(1000, 26)] - bands[:, band_of(3000, 26)]
    assert np.sqrt(2) * contrast.std() == pytest.approx(kept, abs=0.03)


def test_fdlp_envelope_is_the_power_of_a_modulated_tone():
    amplitude = 1 + 0.7 * np.sin(2 * np.pi * 3 * TIME)
    envelopes = fdlp.envelopes(tone(2000, amplitude))
    assert envelopes.mean(axis=0).argmax() == band_of(2000, MELS)
    power = (amplitude**2 / 2).reshape(-1, HOP).mean(axis=1)
    np.testing.assert_allclose(envelopes.sum(axis=1), power, rtol=0.1, atol=0.01)


def test_fdlp_finds_the_frame_of_a_click_in_every_band():
    signal = 1e-3 * noise(3 * RATE)
    signal[67 * HOP + HOP // 4] = 1
    assert (fdlp.envelopes(signal).argmax(axis=0) == 67).all()


def test_levinson_solves_the_normal_equations():
    series = np.convolve(noise(500), [1, 0.8, -0.3])
    correlation = np.correlate(series, series, "full")[len(series) - 1 :][:8].copy()
    model = np.empty(8)
    fdlp._levinson(correlation, model)
    expected = np.append(1, -scipy.linalg.solve_toeplitz(correlation[:-1], correlation[1:]))
    np.testing.assert_allclose(model, expected / np.sqrt(expected @ correlation), atol=1e-12)


def test_wiener_turns_each_channels_noise_down_and_keeps_the_signal():
    spectra = stft(noise(len(TIME), 2) * [0.01, 0.1] + tone(1000, TIME > 2)[:, None])
    gains = np.abs(wiener(spectra) / spectra)
    np.testing.assert_allclose(np.median(gains[:90], axis=(0, 2)), GAIN_FLOOR, atol=0.01)
    np.testing.assert_allclose(gains[110:, :, 40], 1, atol=0.01)


def test_wiener_leaves_silence_and_what_follows_it():
    spectra = stft(tone(1000, TIME > 2)[:, None])
    np.testing.assert_allclose(wiener(spectra), spectra, atol=1e-6)
