"""An RBM over windows of words by hand in PyTorch: float32, no autograd, and no step that touches
the whole vocabulary."""

import torch
from torch import Tensor

WINDOW, EMBEDDING, HIDDEN, BATCH, PROPOSALS = 3, 64, 256, 100, 50
RATE, FIRST_DECAY, SECOND_DECAY, EPSILON = 0.003, 0.9, 0.999, 1e-8
INITIAL_DEVIATION = 0.1


def alias_table(counts: Tensor) -> tuple[Tensor, Tensor]:
    """For each cell, the chance that it gives its own word, and its other word (Vose 1991)."""
    keep = (counts.double() * len(counts) / counts.sum()).tolist()
    other = list(range(len(keep)))
    short = [cell for cell, share in enumerate(keep) if share < 1]
    full = [cell for cell, share in enumerate(keep) if share >= 1]

    while short and full:
        taker, giver = short.pop(), full.pop()
        other[taker] = giver
        keep[giver] -= 1 - keep[taker]
        (short if keep[giver] < 1 else full).append(giver)
    return torch.tensor(keep), torch.tensor(other)


class Machine:
    """The words' biases stay at the unigram, from which the proposals come, so they cancel."""

    def __init__(self, tokens: Tensor):
        counts = torch.bincount(tokens)
        self.windows = tokens.unfold(0, WINDOW, 1)
        self.keep, self.other = alias_table(counts)
        self.vectors = INITIAL_DEVIATION * torch.randn(len(counts), EMBEDDING)
        self.moments = torch.zeros(len(counts), 2, EMBEDDING)
        self.weights = INITIAL_DEVIATION * torch.randn(HIDDEN, WINDOW * EMBEDDING)
        self.hidden_bias = torch.zeros(HIDDEN)
        self.weights.grad = torch.empty_like(self.weights)
        self.hidden_bias.grad = torch.empty_like(self.hidden_bias)
        self.optimizer = torch.optim.Adam([self.weights, self.hidden_bias], RATE, fused=True)
        self.updates = 0

        self.signs = torch.tensor([-1 / BATCH, 1 / BATCH]).repeat_interleave(BATCH)[:, None]
        self.candidates = torch.empty(BATCH * WINDOW * (PROPOSALS + 1), EMBEDDING)
        # A row is one proposal for every chain. The rows' views are made once.
        self.scores, self.bars = torch.empty(2, PROPOSALS + 1, BATCH * WINDOW)
        self.moves = torch.ones(PROPOSALS + 1, BATCH * WINDOW, dtype=torch.bool)
        self.steps = list(zip(self.scores[1:], self.bars[1:], self.moves[1:], strict=True))
        self.step_numbers = torch.arange(PROPOSALS + 1)[:, None]

    def push_up(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """The windows' vectors, and the hidden units' means."""
        inputs = self.vectors.index_select(0, words).view(BATCH, -1)
        return inputs, torch.addmm(self.hidden_bias, inputs, self.weights.T).sigmoid_()

    def move(self, words: Tensor, fields: Tensor) -> Tensor:
        """Metropolis-Hastings for all positions at once. Only the tests are made in turn."""
        cells = torch.randint(len(self.keep), (len(words), PROPOSALS + 1))
        own = torch.rand(cells.shape) < self.keep.take(cells)
        proposed = torch.where(own, cells, self.other.take(cells))
        proposed[:, 0] = words

        torch.index_select(self.vectors, 0, proposed.view(-1), out=self.candidates)
        candidates = self.candidates.view(len(words), -1, EMBEDDING)
        self.scores.copy_(torch.bmm(fields[:, None], candidates.mT)[:, 0].T)
        torch.sub(self.scores, self.bars.uniform_().log_(), out=self.bars)

        current = self.scores[0]
        for score, bar, moves in self.steps:
            torch.where(torch.gt(bar, current, out=moves), score, current, out=current)
        last = (self.moves * self.step_numbers).amax(0)
        return proposed.gather(1, last[:, None]).view(-1)

    def step_vectors(self, words: Tensor, slopes: Tensor) -> None:
        """Adam on the touched vectors alone."""
        touched, places = torch.unique(words, return_inverse=True)
        slope = torch.zeros(len(touched), EMBEDDING).index_add_(0, places, slopes)
        moments = self.moments.index_select(0, touched)
        first = moments[:, 0].lerp_(slope, 1 - FIRST_DECAY)
        second = moments[:, 1].lerp_(slope.square_(), 1 - SECOND_DECAY)
        self.moments.index_copy_(0, touched, moments)

        rate = RATE * (1 - SECOND_DECAY**self.updates) ** 0.5 / (1 - FIRST_DECAY**self.updates)
        self.vectors.index_add_(0, touched, first.div(second.sqrt().add_(EPSILON)).mul_(-rate))

    def update(self, words: Tensor) -> None:
        """CD-1. The batch is stacked on its chains."""
        inputs, means = self.push_up(words)
        hidden = torch.rand_like(means).lt_(means)
        chains = self.move(words, (hidden @ self.weights).view(-1, EMBEDDING))
        chain_inputs, chain_means = self.push_up(chains)

        signed = torch.cat([means, chain_means]).mul_(self.signs)
        torch.mm(signed.T, torch.cat([inputs, chain_inputs]), out=self.weights.grad)
        torch.sum(signed, 0, out=self.hidden_bias.grad)
        self.updates += 1
        self.step_vectors(torch.cat([words, chains]), (signed @ self.weights).view(-1, EMBEDDING))
        self.optimizer.step()

    def train(self, updates: int) -> None:
        with torch.inference_mode():
            for chosen in torch.randint(len(self.windows), (updates, BATCH)):
                self.update(self.windows[chosen].view(-1))

        if not self.weights.isfinite().all():
            raise ArithmeticError("PyTorch's run diverged, so its time means nothing")
