"""Train the network that decides, for every tick and every known speaker, whether they speak."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from live_aib.engine.labelling.activity import COUNTS
from live_aib.engine.segmentation.local_speakers import WINDOWS
from live_aib.engine.segmentation.segmenter import SLOTS
from tools.training.networks import Standardise, export, fit

WIDTH, POOLED = 48, 12
TRACKS = len(WINDOWS) * SLOTS
BATCH_CELLS = 3000  # ticks times speakers
ANSWERS = 1 + COUNTS  # the last columns of an example


class Mixer(nn.Module):
    """Lets a cell (batch, tick, speaker) see its neighbours in time, and the strongest speaker."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.in_time = nn.Conv2d(WIDTH, WIDTH, (3, 1), padding=(dilation, 0), dilation=(dilation, 1))
        self.rivals, self.out = nn.Linear(WIDTH, WIDTH, bias=False), nn.Linear(WIDTH, WIDTH)

    def forward(self, cells: Tensor) -> Tensor:
        in_time = self.in_time(cells.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return cells + self.out((in_time + self.rivals(cells.amax(2, keepdim=True))).relu())


class TrackPooling(nn.Module):
    """Shares the evidence among the ticks of one local speaker, so that a clear word labels an unclear one."""

    def __init__(self) -> None:
        super().__init__()
        self.gather, self.own = nn.Linear(WIDTH, POOLED), nn.Linear(POOLED, POOLED)
        self.rivals, self.out = nn.Linear(POOLED, POOLED, bias=False), nn.Linear(len(WINDOWS) * POOLED, WIDTH)

    def forward(self, cells: Tensor, tracks: Tensor) -> Tensor:
        batch, ticks, speakers, _ = cells.shape
        time = torch.arange(ticks, dtype=torch.float32)
        nearness = torch.exp(-(time[:, None] - time).abs() / 12)
        tracks = tracks.reshape(batch, ticks, len(WINDOWS), SLOTS)
        alone = (tracks * (1 + tracks - tracks.sum(3, keepdim=True)).relu()).reshape(batch, ticks, TRACKS)
        weighted = alone[..., None, None] * self.gather(cells)[:, :, None]
        sums = (nearness @ weighted.flatten(2)).reshape(batch, ticks, TRACKS, speakers, POOLED)
        means = sums / (nearness @ alone + 2)[..., None, None]
        verdicts = (self.own(means) + self.rivals(means.amax(3, keepdim=True))).relu()
        heard = (verdicts.reshape(batch, ticks, len(WINDOWS), SLOTS, speakers, POOLED) * tracks[..., None, None]).sum(3)
        return cells + self.out(heard.transpose(2, 3).flatten(3))


class ActivityNetwork(nn.Module):
    """(batch, ticks, speakers, features) -> log odds (batch, ticks, speakers + COUNTS)."""

    def __init__(self, features: Tensor) -> None:
        super().__init__()
        self.enter = nn.Sequential(
            Standardise(features[:, TRACKS:]), nn.Linear(features.shape[1] - TRACKS, WIDTH), nn.ReLU()
        )
        self.near, self.pooling = nn.Sequential(Mixer(1), Mixer(2)), TrackPooling()
        self.far = nn.Sequential(Mixer(4), Mixer(8), Mixer(3), Mixer(1))
        self.who = nn.Linear(WIDTH, 1)
        self.how_many = nn.Sequential(nn.Linear(WIDTH + 1, WIDTH), nn.ReLU(), nn.Linear(WIDTH, COUNTS))

    def forward(self, features: Tensor) -> Tensor:
        cells = self.near(self.enter(features[..., TRACKS:]))
        cells = self.far(self.pooling(cells, features[:, :, 0, :TRACKS]))
        who = self.who(cells)[..., 0]
        return torch.cat([who, self.how_many(torch.cat([cells.amax(2), who.sigmoid().sum(2, keepdim=True)], 2))], 2)


def load(paths: list[Path]) -> list[Tensor]:
    """The examples, one tensor (examples, ticks, speakers, features + ANSWERS) for each shape."""
    shapes = defaultdict(list)
    for stored in map(np.load, paths):
        for name in stored:
            if name.startswith("activity"):
                shapes[name].append(stored[name])
    return [torch.from_numpy(np.concatenate(shapes.pop(name))) for name in sorted(shapes)]


def losses(network: ActivityNetwork, shapes: list[Tensor], steps: int) -> Iterator[Tensor]:
    """Each step mixes two shapes, drawn by how many cells they hold."""
    sizes = torch.tensor([examples[..., 0].numel() for examples in shapes], dtype=torch.float32)
    for _ in range(steps):
        total = torch.zeros(())
        for index in torch.multinomial(sizes, 2, replacement=True):
            examples = shapes[index]
            batch = examples[
                torch.randint(len(examples), (BATCH_CELLS // 2 // examples[0, ..., 0].numel() + 1,))
            ].float()
            truth = torch.cat([batch[..., -ANSWERS], batch[:, :, 0, -COUNTS:]], 2)
            total = total + functional.binary_cross_entropy_with_logits(network(batch[..., :-ANSWERS]), truth) / 2
        yield total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path, nargs="+", help="files written by collect_examples")
    parser.add_argument("--out", type=Path, required=True, help="the folder of models")
    parser.add_argument("--steps", type=int, default=20_000)
    args = parser.parse_args()
    torch.manual_seed(0)
    shapes = load(args.examples)
    network = ActivityNetwork(torch.cat([examples[:, 20].flatten(0, 1) for examples in shapes])[:, :-ANSWERS].float())
    fit(network.parameters(), losses(network, shapes, args.steps), args.steps, 3e-3, 0.05)
    example = max(shapes, key=len)[:1, ..., :-ANSWERS].float()
    export(nn.Sequential(network, nn.Sigmoid()), example, {1: "ticks", 2: "speakers"}, args.out / "activity.onnx")


if __name__ == "__main__":
    main()
