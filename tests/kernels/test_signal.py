import numpy as np
import pytest
from scipy.fft import dct
from scipy.stats import multivariate_normal

from live_aib.kernels import delays, features, gmm
from live_aib.kernels.spectra import BINS, HOP, overlap_add, stft


def delayed_noise(lags, samples=51 * HOP):
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(samples))
    return np.fft.irfft(spectrum * np.exp(-2j * np.pi * np.outer(lags, np.fft.rfftfreq(samples)))).T


def test_overlap_add_undoes_the_stft_piece_by_piece():
    signal = delayed_noise([0])
    spectra = stft(signal)[:, 0]
    first, tail = overlap_add(spectra[:7], np.zeros(HOP, np.float32))
    second, _ = overlap_add(spectra[7:], tail)
    np.testing.assert_allclose(np.concatenate([first, second])[HOP:], signal[HOP:-HOP, 0], atol=1e-4)


@pytest.mark.parametrize("lags", [(0, 1.5, -2.25), (0, 56, -40)])
def test_delays_are_found_and_the_beam_restores_the_source(lags):
    spectra = stft(delayed_noise(lags))
    pairs = np.array([[channel, 0] for channel in range(3)])
    found = delays.peak_delays(delays.cross_spectra(spectra, np.ones((50, BINS)), pairs, 25))
    np.testing.assert_allclose(found, [lags, lags], atol=0.13)
    error = delays.delay_and_sum(spectra, found, np.full(3, 1 / 3)) - spectra[:, 0]
    assert np.linalg.norm(error) < 0.15 * np.linalg.norm(spectra[:, 0])


def test_cross_spectra_match_plain_numpy():
    spectra, pairs = stft(delayed_noise([0, 1, 5])), delays.microphone_pairs(3)
    weights = np.random.default_rng(1).random((50, BINS))
    phases = spectra / abs(spectra)
    products = (phases[:, pairs[:, 0]] * phases[:, pairs[:, 1]].conj() * weights[:, None])[..., :-1]
    expected = products.reshape(10, 5, 3, delays.BANDS, -1).mean(axis=(1, 4))
    np.testing.assert_allclose(delays.cross_spectra(spectra, weights, pairs, 5), expected, atol=1e-5)


def test_onsets_count_and_steady_sound_does_not():
    power = np.repeat([[1.0], [100.0]], 20, axis=0) * np.ones(BINS)
    weights, floors = delays.onset_weights(power, np.ones((3, BINS), np.float32))
    assert floors.max() < 1.5
    assert weights[20].min() > 0.9
    assert weights[19].max() == weights[39].max() == 0


@pytest.mark.parametrize("channels", [2, 5, 6, 7, 8, 13, 32])
def test_pairs_use_every_microphone_at_linear_cost(channels):
    pairs = delays.microphone_pairs(channels)
    assert set(pairs.ravel()) == set(range(channels))
    assert len(pairs) <= 2 * channels


def test_mfccs_are_the_dct_and_ignore_gain():
    spectra = stft(delayed_noise([0]))[:, 0]
    expected = dct(features.log_mel(spectra), norm="ortho")[:, 1:20]
    np.testing.assert_allclose(features.mfcc(features.log_mel(spectra * 1e-4)), expected, atol=1e-3)


def test_a_fitted_mixture_finds_its_components_and_obeys_bayes():
    rng = np.random.default_rng(0)
    frames = np.concatenate([rng.normal(-3, 1, (3000, 2)), rng.normal(3, 0.5, (1000, 2))])
    model = gmm.fit(frames, 2, 30)
    np.testing.assert_allclose(np.sort(model.means[:, 0]), [-3, 3], atol=0.1)
    np.testing.assert_allclose(np.sort(model.weights), [0.25, 0.75], atol=0.01)
    parts = zip(model.weights, model.means, model.variances, strict=True)
    joint = np.transpose([weight * multivariate_normal(mean, variance).pdf(frames) for weight, mean, variance in parts])
    np.testing.assert_allclose(model.posteriors(frames), joint / joint.sum(axis=1, keepdims=True), atol=1e-4)
    np.testing.assert_allclose(model.log_likelihoods(frames), np.log(joint.sum(axis=1)), atol=1e-3)
