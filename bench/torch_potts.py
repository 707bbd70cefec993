"""A Potts machine by hand in PyTorch: float32, one-hot products, and no autograd."""

from collections import deque
from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor

BLOCK_ROWS = 2048  # whose fields stay near the cache between the two products
MEMORY = 6  # pairs of steps that L-BFGS keeps
LEAST_DELIVERY = 1e-4
BACKTRACK = 0.4
FIRST_STEP = 0.05
MOST_TRIALS = 24


def one_hot(sequences: Tensor, letters: int) -> Tensor:
    """rows x (length x letters)."""
    rows = torch.zeros(*sequences.shape, letters)
    return rows.scatter_(2, sequences[:, :, None], 1).flatten(1)


class Potts:
    """The parameters are one matrix: the symmetric couplings, with the biases as a last row."""

    def __init__(self, sequences: Tensor, weights: Tensor, letters: int, l2: float):
        self.sequences = sequences
        self.rows = one_hot(sequences, letters)
        self.weights = weights / weights.sum()
        self.length, self.letters, self.l2 = sequences.shape[1], letters, l2
        self.slots = self.length * letters
        self.frequencies = (self.weights @ self.rows).clamp_(min=1 / len(sequences))
        self.parameters = torch.zeros(self.slots + 1, self.slots)
        self.parameters[-1] = self.frequencies.log()

    def clear_loops(self, couplings: Tensor) -> None:
        shape = (self.length, self.letters) * 2
        couplings.view(shape).diagonal(dim1=0, dim2=2).zero_()

    def check(self) -> None:
        if not self.parameters.isfinite().all():
            raise ArithmeticError("PyTorch's run diverged, so its time means nothing")


class PseudoLikelihood(Potts):
    def evaluate(self, point: Tensor) -> tuple[float, Tensor]:
        """Minus the weighted mean pseudo-log-likelihood with its penalty, and its gradient."""
        couplings, biases = point[:-1], point[-1]
        gradient, sums = torch.zeros_like(point), torch.zeros_like(couplings)
        room = torch.empty(BLOCK_ROWS, self.slots)
        loss = self.l2 / 4 * float(couplings.flatten() @ couplings.flatten())

        blocks = (part.split(BLOCK_ROWS) for part in (self.rows, self.sequences, self.weights))
        for rows, seen, weights in zip(*blocks, strict=True):
            fields = torch.addmm(biases, rows, couplings, out=room[: len(rows)])
            chances = fields.view(len(rows), self.length, -1).softmax(2)
            loss -= float(weights @ chances.gather(2, seen[:, :, None]).log_().sum((1, 2)))
            residuals = chances.flatten(1).sub_(rows).mul_(weights[:, None])
            sums.addmm_(rows.T, residuals)
            gradient[-1] += residuals.sum(0)

        torch.add(sums, sums.T, out=gradient[:-1]).add_(couplings, alpha=self.l2).mul_(0.5)
        self.clear_loops(gradient[:-1])
        return loss, gradient

    def scales(self) -> Tensor:
        """The inverse of the Hessian's diagonal at the independent model."""
        variances = self.frequencies * (1 - self.frequencies)
        pairs = torch.outer(self.frequencies, variances)
        return FIRST_STEP / torch.vstack([(pairs + pairs.T + self.l2) / 2, variances])

    def train(self, iterations: int) -> None:
        list(islice(self.steps(), iterations))
        self.check()

    def steps(self) -> Iterator[float]:
        """L-BFGS with a backtracking line search. It gives the loss after each step."""
        history: deque[tuple[Tensor, Tensor, float]] = deque(maxlen=MEMORY)
        scales = self.scales().flatten()
        loss, gradient = self.evaluate(self.parameters)

        while True:
            step = two_loops(gradient.flatten(), history, scales).neg_()
            for _ in range(MOST_TRIALS):
                point = self.parameters + step.view_as(gradient)
                new_loss, new_gradient = self.evaluate(point)
                if new_loss <= loss + LEAST_DELIVERY * float(step @ gradient.flatten()):
                    break
                step *= BACKTRACK
            change = (new_gradient - gradient).flatten()
            history.append((step, change, float(step @ change)))
            self.parameters, loss, gradient = point, new_loss, new_gradient
            yield loss


def two_loops(
    gradient: Tensor, history: deque[tuple[Tensor, Tensor, float]], scales: Tensor
) -> Tensor:
    direction = gradient.clone()
    shares = []
    for step, change, curvature in reversed(history):
        shares.append(float(step @ direction) / curvature)
        direction.sub_(change, alpha=shares[-1])

    direction *= scales
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / float(change @ (change * scales))

    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction.add_(step, alpha=share - float(change @ direction) / curvature)
    return direction


class PersistentChains(Potts):
    def sweep(self, chains: Tensor) -> None:
        """`chains` is one-hot, slots x chains, so that one site's rows are contiguous."""
        couplings = self.parameters[:-1].view(self.length, self.letters, -1)
        biases = self.parameters[-1].view(self.length, -1, 1)
        states = chains.view(self.length, self.letters, -1)

        # The largest of the fields plus Gumbel noise is a draw, which saves a softmax at each site.
        fields = torch.rand_like(states).log_().neg_().log_().neg_().add_(biases)
        states_and_fields = zip(states, fields, couplings, strict=True)
        for state, field, coupling in states_and_fields:
            drawn = field.addmm_(coupling, chains).max(0, keepdim=True).indices
            state.zero_().scatter_(0, drawn, 1)

    def train(self, epochs: int, batch: int, chain_count: int, sweeps: int, rate: float) -> None:
        """PCD with SGD. The batch is stacked on the chains, so the update is one product."""
        couplings, biases = self.parameters[:-1], self.parameters[-1]
        chains = self.rows[:chain_count].T.contiguous()
        negative = torch.full((chain_count,), -rate / chain_count)

        for _ in range(epochs):
            for chosen in torch.randperm(len(self.rows)).split(batch):
                for _ in range(sweeps):
                    self.sweep(chains)
                both = torch.vstack([self.rows[chosen], chains.T])
                positive = self.weights[chosen] * (rate * len(self.rows) / len(chosen))
                steps = torch.cat([positive, negative])
                couplings.addmm_(both.T * steps, both, beta=1 - rate * self.l2)
                biases.addmv_(both.T, steps)
                self.clear_loops(couplings)
        self.check()
