"""Fit the two tests that count speakers: "is this somebody?" and "are these two the same person?"."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from tools.training.networks import Standardise, export, fit

STEPS = 8000
MEMBERS = 3


class Committee(nn.Module):
    """(batch, cases, features) -> (batch, cases, 1). The mean of several networks is steadier in strange rooms."""

    def __init__(self, features: Tensor, width: int) -> None:
        super().__init__()
        self.standardise = Standardise(features)
        self.members = nn.ModuleList(
            nn.Sequential(
                nn.Linear(features.shape[1], width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
            )
            for _ in range(MEMBERS)
        )

    def forward(self, features: Tensor) -> Tensor:
        standard = self.standardise(features)
        return sum(member(standard) for member in self.members) / MEMBERS


def losses(committee: Committee, examples: Tensor) -> Iterator[Tensor]:
    """Noise on the inputs keeps a member from recognising single meetings."""
    standard, truth = committee.standardise(examples[:, :-1]), examples[:, -1:]
    for _ in range(STEPS):
        batches = torch.randint(len(examples), (MEMBERS, 384))
        noisy = standard[batches] + 0.15 * torch.randn(*batches.shape, standard.shape[1])
        odds = torch.stack([member(inputs) for member, inputs in zip(committee.members, noisy, strict=True)])
        yield binary_cross_entropy_with_logits(odds, truth[batches])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path, nargs="+", help="files written by collect_examples")
    parser.add_argument("--out", type=Path, required=True, help="the folder of models")
    args = parser.parse_args()
    torch.manual_seed(0)
    for name, width in (("somebody", 16), ("same_person", 48)):
        parts = [stored[name] for stored in map(np.load, args.examples) if name in stored]
        examples = torch.tensor(np.concatenate(parts), dtype=torch.float32)
        print(f"{name}: {len(examples)} examples, {examples[:, -1].mean():.0%} true")
        committee = Committee(examples[:, :-1], width)
        fit(committee.parameters(), losses(committee, examples), STEPS, 4e-3, 0.1)
        export(committee, examples[None, :5, :-1], {1: "cases"}, args.out / f"{name}.onnx")


if __name__ == "__main__":
    main()
