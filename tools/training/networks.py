"""How every network here is optimised and exported."""

from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """Gives features the mean 0 and the spread 1 that they have in `examples` (examples, features)."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", examples.mean(0))
        self.register_buffer("scale", 1 / (examples.std(0) + 1e-3))

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.mean) * self.scale).clamp(-6, 6)


def fit(parameters: Iterable[Tensor], losses: Iterable[Tensor], steps: int, rate: float, decay: float) -> None:
    """One step of AdamW for each of the `steps` losses, the rate rising to `rate` and falling again."""
    optimiser = torch.optim.AdamW(parameters, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.1)
    interval, total = max(1, steps // 10), 0.0
    for step, loss in enumerate(losses, 1):
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        total += loss.item()
        if step % interval == 0:
            print(f"step {step} of {steps}: loss {total / interval:.4f}", flush=True)
            total = 0.0


def export(network: nn.Module, example: Tensor, free_axes: dict[int, str], path: Path) -> None:
    """Write `network` as ONNX, with one input and one output."""
    names = {"input_names": ["input"], "output_names": ["output"], "dynamic_axes": {"input": free_axes}}
    torch.onnx.export(network.eval(), (example,), path, opset_version=17, dynamo=False, **names)
