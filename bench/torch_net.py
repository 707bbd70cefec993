"""A sigmoid classifier in PyTorch: float32, the rows in memory, and fused Adam."""

import torch
from torch import Tensor, nn


def drop(values: Tensor, chance: float) -> Tensor:
    """On a processor, comparing uniforms is faster than the Bernoulli draws of nn.Dropout."""
    return values * torch.rand_like(values).ge_(chance).div_(1 - chance)


def train(
    rows: Tensor,
    labels: Tensor,
    hidden: list[int],
    *,
    epochs: int,
    batch: int,
    rate: float,
    dropout: float,
    corruption: float,
) -> None:
    widths = [rows.shape[1], *hidden, int(labels.max()) + 1]
    layers = nn.ModuleList(map(nn.Linear, widths, widths[1:]))
    *lower, top = layers
    optimizer = torch.optim.Adam(layers.parameters(), lr=rate, fused=True)

    for _ in range(epochs):
        for chosen in torch.randperm(len(rows)).view(-1, batch):
            values = drop(rows.index_select(0, chosen), corruption)
            for layer in lower:
                values = drop(layer(values).sigmoid_(), dropout)
            optimizer.zero_grad()
            nn.functional.cross_entropy(top(values), labels[chosen]).backward()
            optimizer.step()

    if not top.weight.isfinite().all():
        raise ArithmeticError("PyTorch's run diverged, so its time means nothing")
