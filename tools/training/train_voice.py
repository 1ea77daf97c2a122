"""Train the voice network: log mel spectra in, one vector a tick out, whose sum over any speech describes its voice."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from live_aib.engine.describing.voice import CONTEXT, DIMENSIONS
from live_aib.engine.ticks import TICK_FRAMES
from live_aib.kernels.features import MELS
from tools.training.colours import draw_colours
from tools.training.networks import export, fit

BATCH = 64


def _patches(inputs: int, outputs: int, **options: tuple[int, int]) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=(0, 1), bias=False, **options)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Dense(nn.Sequential):
    """A layer on the last axis. On a processor, stacking frames for it is twice as fast as a convolution in time."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU(inplace=True))

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(0, 1)).reshape(x.shape[0], x.shape[1], -1)


class VoiceNetwork(nn.Module):
    """(batch, CONTEXT + ticks * TICK_FRAMES, MELS) -> (batch, ticks, DIMENSIONS). Causal, and blind to gain."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Sequential(
            nn.Conv2d(2, 16, (3, 5), stride=(1, 2), padding=(0, 2)),
            nn.ReLU(inplace=True),
            _patches(16, 24, stride=(1, 2)),
            _patches(24, 24),
        )
        self.frames, self.near, self.far = Dense(24 * MELS // 4, 192), Dense(3 * 192, 192), Dense(3 * 192, 192)
        self.ticks = nn.Sequential(
            Dense(TICK_FRAMES * 192, 256), Dense(256, 640), nn.Dropout(0.1), nn.Linear(640, DIMENSIONS + 1)
        )

    def forward(self, mel: Tensor) -> Tensor:
        shape, change = mel[:, 1:] - mel[:, 1:].mean(2, keepdim=True), mel[:, 1:] - mel[:, :-1]
        x = self.patches(torch.stack([shape, change.clamp(-6, 6)], 3).permute(0, 3, 1, 2))
        x = self.frames(x.permute(0, 2, 3, 1).flatten(2))
        x = x[:, 1:-1] + self.near(torch.cat([x[:, :-2], x[:, 1:-1], x[:, 2:]], 2))
        x = x[:, 3:-3] + self.far(torch.cat([x[:, :-6], x[:, 3:-3], x[:, 6:]], 2))
        x = self.ticks(x.reshape(x.shape[0], -1, TICK_FRAMES * 192))
        return x[..., 1:] * x[..., :1].sigmoid()


class Corpus:
    """Draws excerpts from the output of `voice_corpus`, with noise, a second talker and another microphone."""

    def __init__(self, path: Path) -> None:
        stored = np.load(path)
        self._mel, self._noise, self._lengths = stored["mel"], stored["noise"], stored["lengths"]
        self._starts = np.cumsum(self._lengths) - self._lengths
        self._rng = np.random.default_rng(0)
        self.talkers = len(self._lengths)

    def draw(self, count: int, frames: int) -> tuple[Tensor, Tensor]:
        """Log mel spectra (count, frames, MELS) and their talkers (count,)."""
        rng = self._rng
        talkers = rng.integers(self.talkers, size=count)
        starts = self._starts[talkers] + rng.integers(self._lengths[talkers] - frames)
        speech = torch.from_numpy(self._mel[starts[:, None] + np.arange(frames)]).float().exp()
        starts = rng.integers(len(self._noise) - frames, size=count)
        noise = torch.from_numpy(self._noise[starts[:, None] + np.arange(frames)]).float()
        mix = speech + (noise + self._colour(count, 1.5) - self._decibels(count, 5, 35)).exp()
        mix += speech.roll(1, 0) * (-self._decibels(count, 6, 70)).exp()
        return mix.log() + self._colour(count, 1.0), torch.from_numpy(talkers)

    def _decibels(self, count: int, low: float, high: float) -> Tensor:
        return torch.tensor(self._rng.uniform(low, high, (count, 1, 1)) * np.log(10) / 10, dtype=torch.float32)

    def _colour(self, count: int, depth: float) -> Tensor:
        return torch.from_numpy(depth * draw_colours(count, self._rng))[:, None]


def losses(network: VoiceNetwork, centres: Tensor, corpus: Corpus, steps: int) -> Iterator[Tensor]:
    """Additive-margin softmax over the talkers, the margin growing during the first third."""
    for step in range(steps):
        mel, talkers = corpus.draw(BATCH, CONTEXT + TICK_FRAMES * (7, 10, 13)[step % 3])
        cosines = functional.normalize(network(mel).sum(1)) @ functional.normalize(centres).T
        margins = 0.15 * min(1, 3 * step / steps) * functional.one_hot(talkers, corpus.talkers)
        yield functional.cross_entropy(24 * (cosines - margins), talkers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path, help="the .onnx file to write")
    parser.add_argument("--steps", type=int, default=12_000)
    args = parser.parse_args()
    torch.manual_seed(0)
    corpus, network = Corpus(args.corpus), VoiceNetwork().to(memory_format=torch.channels_last)
    centres = nn.Parameter(0.05 * torch.randn(corpus.talkers, DIMENSIONS))
    fit([*network.parameters(), centres], losses(network, centres, corpus, args.steps), args.steps, 3e-3, 0.1)
    export(network, torch.zeros(1, CONTEXT + 10 * TICK_FRAMES, MELS), {1: "frames"}, args.out)


if __name__ == "__main__":
    main()
