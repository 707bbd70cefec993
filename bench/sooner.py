"""The time to a test log-likelihood of -90 nats on binarised MNIST, with 500 hidden units."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, product

import numpy as np
import torch
from torch import Tensor

import common
import race
import torch_rbm
from common import Row

HIDDEN, GOAL, TARGET = 500, -90, 8
MORE_EPOCHS = 4
CENTRE_RATE = 0.01


@dataclass(frozen=True)
class Recipe:
    """PCD with centred Adam at a falling rate. It was chosen on the validation rows."""

    epochs: int = 28
    steps: int = 4
    batch: int = 100
    rate: float = 0.004
    l2: float = 1e-4


def train_in_pytorch(rows: Tensor, recipe: Recipe, dtype: torch.dtype) -> list[Tensor]:
    """Products and draws are in `dtype`. Adam's steps need float32, or the small ones are lost."""
    batch, updates = recipe.batch, recipe.epochs * len(rows) // recipe.batch
    weights = torch_rbm.INITIAL_DEVIATION * torch.randn(HIDDEN, rows.shape[1])
    visible_centre = (rows.sum(0) + 0.5) / (len(rows) + 1)
    hidden_centre = torch.full([HIDDEN], 0.5)
    visible_bias = visible_centre.logit() - hidden_centre @ weights
    hidden_bias = -weights @ visible_centre
    parameters = [weights, visible_bias, hidden_bias]
    groups = [{"params": [weights], "weight_decay": recipe.l2}, {"params": parameters[1:]}]
    adam = torch.optim.Adam(groups, maximize=True, fused=True)

    with torch_rbm.numbers_in(dtype):
        rows, draw = rows.to(dtype), torch_rbm.fastest_draw()
        visible, means = torch.empty(2 * batch, rows.shape[1]), torch.empty(2 * batch, HIDDEN)
        field, hidden = torch.empty(batch, rows.shape[1]), torch.rand(batch, HIDDEN).round()
        signs = torch.tensor([1 / batch, -1 / batch]).repeat_interleave(batch)
    chains, chain_means = visible[batch:], means[batch:]
    order = torch.cat([torch.randperm(len(rows)) for _ in range(recipe.epochs)])

    for update, chosen in enumerate(order.view(-1, batch)):
        machine = torch_rbm.Machine(
            weights.to(dtype), visible_bias.to(dtype), hidden_bias.to(dtype), draw
        )
        torch.index_select(rows, 0, chosen, out=visible[:batch])
        for _ in range(recipe.steps - 1):
            machine.draw_visible(hidden, field, chains)
            draw(machine.hidden_means(chains, chain_means), hidden)
        machine.draw_visible(hidden, field, chains)
        machine.hidden_means(visible, means)
        draw(chain_means, hidden)

        hidden_centre.lerp_(means[:batch].mean(0).float(), CENTRE_RATE)
        visible_bias.grad, hidden_bias.grad = (signs @ visible).float(), (signs @ means).float()
        means.sub_(hidden_centre.to(dtype)).mul_(signs[:, None])
        weights.grad = (means.T @ visible.sub_(visible_centre.to(dtype))).float()

        # The centred biases stand still while the weights move.
        visible_bias.addmv_(weights.T, hidden_centre)
        hidden_bias.addmv_(weights, visible_centre)
        for group in adam.param_groups:
            group["lr"] = recipe.rate * (1 - update / updates)
        adam.step()
        visible_bias.addmv_(weights.T, hidden_centre, alpha=-1)
        hidden_bias.addmv_(weights, visible_centre, alpha=-1)
    return parameters


def ours(bench: common.Bench, rows: common.Array, recipe: Recipe) -> float:
    return bench.train(
        bench.gibbsite.save("rows", rows),
        *("--hidden", HIDDEN, "--epochs", recipe.epochs, "--steps", recipe.steps),
        *("--batch-size", recipe.batch, "--learning-rate", recipe.rate, "--l2", recipe.l2),
        *("--monitor", "none", "--jumps", "off"),
    )


def theirs(bench: common.Bench, rows: common.Array, recipe: Recipe) -> float:
    """In the type and with the threads that a short trial finds fastest."""
    floats = torch.from_numpy(rows).float()

    def trial(choice: tuple[torch.dtype, int]) -> float:
        work = partial(
            train_in_pytorch, floats[: 50 * recipe.batch], replace(recipe, epochs=1), choice[0]
        )
        return min(race.time_peer(work, choice[1]) for _ in range(3))

    dtype, threads = min(product(torch_rbm.TYPES.values(), race.thread_counts()), key=trial)
    torch.set_num_threads(threads)
    start = time.perf_counter()
    parameters = train_in_pytorch(floats, recipe, dtype)
    seconds = time.perf_counter() - start

    folder = bench.gibbsite.scratch / "arrays"
    folder.mkdir(exist_ok=True)
    for name, array in zip(("weights", "visible_bias", "hidden_bias"), parameters, strict=True):
        np.save(folder / f"{name}.npy", array.numpy())
    bench.gibbsite.run("import", folder, "-o", bench.model)
    return seconds


def main() -> None:
    parser = common.make_parser(__doc__, [])
    common.add_train_flags(parser)
    options = parser.parse_args()
    rows = common.binarized_mnist(options.data, "train")
    times = []

    with common.open_gibbsite(options) as gibbsite:
        bench = common.Bench(gibbsite, options)

        def row(name: str, train: Callable[[common.Bench, common.Array, Recipe], float]) -> Row:
            """Adds epochs until the likelihood is past the goal."""
            for epochs in count(Recipe.epochs, MORE_EPOCHS):
                seconds = train(bench, rows, Recipe(epochs))
                results = bench.evaluate(common.binarized_mnist_path(options.data, "test"))
                if results["log_likelihood"] >= GOAL:
                    break
            times.append(seconds)
            return [
                name,
                str(epochs),
                common.likelihood(results),
                common.reverse_likelihood(results),
                f"{seconds:.1f}",
            ]

        common.print_setting(gibbsite, ["torch"], race.torch_note(), str(Recipe()))
        common.print_table(
            ["Side", "Epochs", "Test, AIS", "Test, reverse AIS", "Seconds"],
            map(row, ["gibbsite", "PyTorch"], [ours, theirs]),
        )
    print(f"\nSooner by {common.speedup(times[1] / times[0], TARGET)}")


if __name__ == "__main__":
    main()
