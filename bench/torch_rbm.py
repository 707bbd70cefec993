"""An RBM by hand in PyTorch, in its default type: no autograd, and buffers allocated once."""

import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import one_hot, softplus

INITIAL_DEVIATION = 0.01
TYPES = {"PyTorch": torch.float32, "PyTorch, bfloat16": torch.bfloat16}
LEVELS = 21  # of a categorical unit

Draw = Callable[[Tensor, Tensor], Tensor]


@contextmanager
def numbers_in(dtype: torch.dtype) -> Iterator[None]:
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


def draw_by_bernoulli(means: Tensor, out: Tensor) -> Tensor:
    return torch.bernoulli(means, out=out)


def draw_by_comparison(means: Tensor, out: Tensor) -> Tensor:
    return out.uniform_().lt_(means)


def fastest_draw() -> Draw:
    means, out = torch.rand(100, 784), torch.empty(100, 784)

    def seconds(draw: Draw) -> float:
        return min(timeit.repeat(partial(draw, means, out), number=5, repeat=10))

    return min([draw_by_bernoulli, draw_by_comparison], key=seconds)


class Machine:
    """Binary hidden units over binary visible ones. The weights are hidden x visible."""

    def __init__(self, weights: Tensor, visible_bias: Tensor, hidden_bias: Tensor, draw: Draw):
        self.weights = weights
        self.visible_bias = visible_bias
        self.hidden_bias = hidden_bias
        self.draw = draw

    def hidden_means(self, visible: Tensor, out: Tensor) -> Tensor:
        return torch.addmm(self.hidden_bias, visible, self.weights.T, out=out).sigmoid_()

    def draw_visible(self, hidden: Tensor, field: Tensor, out: Tensor) -> None:
        torch.addmm(self.visible_bias, hidden, self.weights, out=field)
        self.draw(field.sigmoid_(), out)

    def update_visible(self, visible: Tensor, steps: Tensor) -> None:
        self.visible_bias.addmv_(visible.T, steps)

    def gibbs(self, visible: Tensor, sweeps: int) -> None:
        field = torch.empty_like(visible)
        means, hidden = torch.empty(2, len(visible), len(self.hidden_bias))

        for _ in range(sweeps):
            self.draw(self.hidden_means(visible, means), hidden)
            self.draw_visible(hidden, field, visible)

    def anneal(self, visible: Tensor, steps: int) -> Tensor:
        """The log weights of AIS from the visible biases alone. A step makes two products."""
        field = torch.empty_like(visible)
        inputs, means, hidden = torch.empty(3, len(visible), len(self.hidden_bias))
        log_weights = torch.zeros(len(visible), dtype=torch.float64)

        for step in range(steps):
            before, beta = step / steps, (step + 1) / steps
            torch.addmm(self.hidden_bias, visible, self.weights.T, out=inputs)
            log_weights -= softplus(torch.mul(inputs, before, out=means)).sum(1)
            log_weights += softplus(torch.mul(inputs, beta, out=means)).sum(1)
            self.draw(means.sigmoid_(), hidden)
            torch.addmm(self.visible_bias, hidden, self.weights, alpha=beta, out=field)
            self.draw(field.sigmoid_(), visible)
        return log_weights

    def train(self, rows: Tensor, batch: int, rate: float, sweeps: int) -> None:
        """An epoch of PCD with SGD. The batch is stacked on the chains, so they share products."""
        visible = torch.empty(2 * batch, rows.shape[1])
        means = torch.empty(2 * batch, len(self.hidden_bias))
        data, chains, chain_means = visible[:batch], visible[batch:], means[batch:]
        field = torch.empty_like(chains)
        hidden = torch.zeros_like(chain_means)
        steps = torch.full([2 * batch], rate / batch)
        steps[batch:].neg_()
        step_column = steps[:, None]

        for chosen in torch.rand(len(rows), dtype=torch.float32).argsort().view(-1, batch):
            torch.index_select(rows, 0, chosen, out=data)
            self.draw_visible(hidden, field, chains)
            for _ in range(sweeps - 1):
                self.draw(self.hidden_means(chains, chain_means), hidden)
                self.draw_visible(hidden, field, chains)
            self.hidden_means(visible, means)
            self.draw(chain_means, hidden)

            self.hidden_bias.addmv_(means.T, steps)
            self.weights.addmm_(means.mul_(step_column).T, visible)
            self.update_visible(visible, steps)

        if self.weights.is_cpu and not self.weights.isfinite().all():
            raise ArithmeticError("PyTorch's run diverged, so its time means nothing")


class GaussianMachine(Machine):
    """Each visible unit adds precision v^2 / 2 to the energy, and learns its log precision."""

    def __init__(self, weights: Tensor, visible_bias: Tensor, hidden_bias: Tensor, draw: Draw):
        super().__init__(weights, visible_bias, hidden_bias, draw)
        self.log_precision = torch.zeros_like(visible_bias)

    def draw_visible(self, hidden: Tensor, field: Tensor, out: Tensor) -> None:
        deviation = self.log_precision.mul(-0.5).exp_()
        torch.addmm(self.visible_bias, hidden, self.weights, out=field)
        out.normal_().addcmul_(field, deviation).mul_(deviation)

    def update_visible(self, visible: Tensor, steps: Tensor) -> None:
        """Squares `visible` in place: the next update overwrites it anyway."""
        super().update_visible(visible, steps)
        self.log_precision.addcmul_(steps @ visible.square_(), self.log_precision.exp(), value=-0.5)


class CategoricalMachine(Machine):
    """Each visible unit is LEVELS columns, of which one is on."""

    def draw_visible(self, hidden: Tensor, field: Tensor, out: Tensor) -> None:
        torch.addmm(self.visible_bias, hidden, self.weights, out=field)
        sums = field.view(-1, LEVELS).softmax(1).cumsum_(1)
        levels = torch.searchsorted(sums, torch.rand(len(sums), 1)).clamp_(max=LEVELS - 1)
        out.zero_().view(-1, LEVELS).scatter_(1, levels, 1)


def encoded(kind: str, rows: Tensor) -> Tensor:
    return (one_hot(rows.long(), LEVELS).flatten(1) if kind == "categorical" else rows).float()


def untrained(kind: str, visible: int, hidden: int, draw: Draw) -> Machine:
    machine = {"binary": Machine, "gaussian": GaussianMachine, "categorical": CategoricalMachine}[
        kind
    ]
    weights = INITIAL_DEVIATION * torch.randn(hidden, visible)
    return machine(weights, torch.zeros(visible), torch.zeros(hidden), draw)
