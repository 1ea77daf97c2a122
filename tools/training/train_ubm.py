"""Fit the universal background model, and the projection of its adapted means that best tells talkers apart."""

import argparse
from pathlib import Path

import numpy as np
import scipy.linalg

from live_aib.engine.describing.background import adapted_means
from live_aib.kernels import gmm
from live_aib.kernels.features import CEPSTRA, mfcc
from tools.training.train_voice import Corpus

COMPONENTS = 128
DIMENSIONS = 80
CHUNK_FRAMES = 75


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path, help="the .npz file to write")
    args = parser.parse_args()
    corpus = Corpus(args.corpus)
    frames = mfcc(corpus.draw(20_000, 20)[0].numpy()).reshape(-1, CEPSTRA)
    centre = frames.mean(axis=0)
    ubm = gmm.fit(frames - centre, COMPONENTS, 30)

    size = COMPONENTS * CEPSTRA
    scatter, sums, counts = np.zeros((size, size)), np.zeros((corpus.talkers, size)), np.zeros(corpus.talkers)
    for _ in range(60):
        mel, talkers = (part.numpy() for part in corpus.draw(2000, CHUNK_FRAMES))
        vectors = np.array([adapted_means(ubm, chunk) for chunk in mfcc(mel) - centre], np.float32)
        scatter += vectors.T @ vectors
        np.add.at(sums, talkers, vectors)
        np.add.at(counts, talkers, 1)
    mean, between = sums.sum(axis=0) / counts.sum(), (sums.T / counts) @ sums
    within = scatter - between
    within += 0.3 * np.trace(within) / size * np.eye(size)  # a talker's few words must not pass for a voice
    between -= counts.sum() * np.outer(mean, mean)
    _, projection = scipy.linalg.eigh(between, within, subset_by_index=[size - DIMENSIONS, size - 1])
    projection /= np.abs(projection).max()
    parts = {"centre": centre, "weights": ubm.weights, "means": ubm.means, "variances": ubm.variances}
    single = {name: part.astype(np.float32) for name, part in (parts | {"offset": mean @ projection}).items()}
    np.savez(args.out, projection=projection.astype(np.float16), **single)


if __name__ == "__main__":
    main()
