"""The speed of training and sampling an RBM, beside the fastest peer and the machine's limit."""

import gzip
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit
from sklearn.neural_network import BernoulliRBM

import common
import jax_rbm
import limits
import race
import torch_rbm
from common import PIXELS, Array, Gibbsite, Row
from limits import Product
from race import Race, Training

HIDDEN = 500
ROWS, PEER_ROWS = 50_000, 5000
CHAINS = 200
SWEEPS, PEER_SWEEPS = 5000, 50
SAMPLED_MODEL_EPOCHS = 10
MANY_CHAINS, MANY_STEPS, MANY_UPDATES = 2000, 100, 10
PROTEIN_COLUMNS, PROTEIN_HIDDEN, PROTEIN_ROWS = 100, 200, 8400
LETTERS = "-ACDEFGHIKLMNPQRSTVWY"

# A race, and the products that each of its rows or sweeps needs, which are known once it has run.
Work = tuple[Race, Callable[[], list[Product]]]


@cache
def binary_rows(data: Path) -> Array:
    return common.binarized_mnist(data, "train")


def arrays_of(gibbsite: Gibbsite, model: Path) -> list[Array]:
    folder = gibbsite.scratch / "arrays"
    gibbsite.run("export", model, "-o", folder)
    names = ("weights", "visible_bias", "hidden_bias")
    return [np.load(folder / f"{name}.npy").astype(np.float32) for name in names]


def sweep_products(
    arrays: list[Array], start: Array, times: float = 1, size: int = 1
) -> list[Product]:
    """A sweep adds the rows of the units that flip."""
    weights, visible_bias, hidden_bias = arrays
    generator = np.random.default_rng(0)
    visible, hidden = [start], []
    for _ in range(PEER_SWEEPS):
        hidden.append(generator.binomial(1, expit(visible[-1] @ weights.T + hidden_bias)))
        visible.append(generator.binomial(1, expit(hidden[-1] @ weights + visible_bias)))

    up, down = ((side[-1] != side[-2]).sum(1).mean() for side in (visible, hidden))
    return [Product(PIXELS, HIDDEN, up, times, size), Product(HIDDEN, PIXELS, down, times, size)]


def training(gibbsite: Gibbsite, title: str, recipe: Training, rows: Array, epochs: int) -> Work:
    def products() -> list[Product]:
        """Each phase goes up and into the gradient, and the chains come down."""
        model, codes = gibbsite.scratch / "timed.safetensors", gibbsite.scratch / "codes.npy"
        few = rows[:CHAINS]
        slots = torch_rbm.encoded(recipe.kind, torch.from_numpy(few)).numpy()
        width = slots.shape[1]
        if recipe.kind == "gaussian":
            return [Product(width, recipe.hidden, times=5)]

        gibbsite.run("transform", model, gibbsite.save("few", few), "-o", codes)
        found = [
            Product(width, recipe.hidden, slots.sum(1).mean(), 4),
            Product(recipe.hidden, width, np.load(codes).sum(1).mean()),
        ]
        if recipe.steps > 1:
            found += sweep_products(arrays_of(gibbsite, model), few, recipe.steps - 1)
        return found

    peer_rows = max(recipe.batch, PEER_ROWS // recipe.steps)
    return recipe.race(gibbsite, title, rows, epochs, peer_rows), products


def binary(gibbsite: Gibbsite, data: Path, batch: int, epochs: int, rate: float) -> Work:
    title = f"PCD-1, batch {batch}, binarised MNIST"
    return training(gibbsite, title, Training(batch=batch, rate=rate), binary_rows(data), epochs)


def fashion(gibbsite: Gibbsite, data: Path) -> Work:
    greys = common.idx_pictures(common.FASHION / "train-images-idx3-ubyte.gz")[:ROWS]
    title = "PCD-1, batch 100, Fashion-MNIST cut at a half"
    return training(gibbsite, title, Training(), (greys > 127).astype(np.uint8), 10)


def gaussian(gibbsite: Gibbsite, data: Path) -> Work:
    """Standardised grey digits. A little noise keeps the border's pixels from being constant."""
    rows = common.grey_mnist(data, "train")[:ROWS] / np.float32(255)
    rows += 0.1 * np.random.default_rng(0).standard_normal(rows.shape, dtype=np.float32)
    rows = np.asarray((rows - rows.mean(axis=0)) / rows.std(axis=0), dtype=np.float32)
    title = "PCD-1, batch 100, Gaussian units"
    return training(gibbsite, title, Training("gaussian", rate=0.001), rows, 10)


def protein(gibbsite: Gibbsite, data: Path, jumps: str) -> Work:
    """A stretch of the beta-lactamases. The first rows are given every letter in every column."""
    path = data / "protein" / "BLAT_ECOLX.a2m.gz"
    records = gzip.decompress(path.read_bytes()).decode().split(">")[1 : PROTEIN_ROWS + 1]
    aligned = (re.sub("[^A-Z-]", "", record.partition("\n")[2]) for record in records)
    rows = np.array([[max(0, LETTERS.find(letter)) for letter in row] for row in aligned], np.uint8)
    rows = rows[:, 60 : 60 + PROTEIN_COLUMNS].copy()
    rows[: len(LETTERS)] = np.arange(len(LETTERS))[:, None]

    title = f"PCD-1, batch 100, 21 letters x 100 columns, 200 hidden, --jumps {jumps}"
    contest, products = training(gibbsite, title, Training("categorical", PROTEIN_HIDDEN), rows, 50)
    return replace(contest, command=[*contest.command, "--jumps", jumps]), products


@cache
def trained(gibbsite: Gibbsite, data: Path, *flags: str) -> tuple[Path, list[Array]]:
    """A model and its arrays. How many of its units flip in a sweep decides our speed."""
    model = gibbsite.scratch / f"trained{len(flags)}.safetensors"
    rows = gibbsite.save("binary", binary_rows(data))
    recipe = ["--hidden", HIDDEN, "--epochs", SAMPLED_MODEL_EPOCHS, "--monitor", "none"]
    gibbsite.run("train", rows, "-o", model, *recipe, *flags)
    return model, arrays_of(gibbsite, model)


def sweepers(arrays: list[Array], start: Array, annealing: bool) -> dict[str, Callable[[], object]]:
    """Only PyTorch anneals. The others' Gibbs sweeps, which are less work, stand in."""

    def pytorch(dtype: torch.dtype) -> Callable[[], object]:
        weights, visible_bias, hidden_bias = (torch.from_numpy(each).to(dtype) for each in arrays)
        with torch_rbm.numbers_in(dtype):
            draw = torch_rbm.fastest_draw()
        machine = torch_rbm.Machine(weights, visible_bias, hidden_bias, draw)
        sweep = torch_rbm.numbers_in(dtype)(machine.anneal if annealing else machine.gibbs)
        return lambda: sweep(torch.tensor(start, dtype=dtype), PEER_SWEEPS)

    def scikit_learn() -> None:
        rbm = BernoulliRBM(HIDDEN)
        rbm.components_, rbm.intercept_visible_, rbm.intercept_hidden_ = arrays
        visible = start
        for _ in range(PEER_SWEEPS):
            visible = rbm.gibbs(visible)

    return {name: pytorch(dtype) for name, dtype in torch_rbm.TYPES.items()} | {
        "scikit-learn": scikit_learn,
        "JAX": jax_rbm.sampler(arrays, start, PEER_SWEEPS),
    }


def sampling(gibbsite: Gibbsite, data: Path, flags: tuple[str, ...] = ()) -> Work:
    model, arrays = trained(gibbsite, data, *flags)
    start = binary_rows(data)[:CHAINS].astype(np.float32)
    command = [
        *("sample", model, "-o", gibbsite.scratch / "samples.npy"),
        *("-n", CHAINS, "--sampler", "gibbs", "--steps", SWEEPS),
    ]
    title = " ".join([f"Gibbs, {CHAINS} chains x {SWEEPS:,} sweeps", *flags])
    peers = sweepers(arrays, start, annealing=False)
    contest = Race(title, CHAINS * SWEEPS, command, peers, CHAINS * PEER_SWEEPS)
    return contest, partial(sweep_products, arrays, start, size=4 if flags else 1)


def annealing(gibbsite: Gibbsite, data: Path) -> Work:
    model, arrays = trained(gibbsite, data)
    rows = binary_rows(data)[:CHAINS]
    command = [
        *("eval", model, gibbsite.save("few", rows), "--estimator", "ais"),
        *("--ais-chains", CHAINS, "--ais-steps", SWEEPS),
    ]
    title = f"AIS, {CHAINS} chains x {SWEEPS:,} steps, up and back"
    peers = sweepers(arrays, rows.astype(np.float32), annealing=True)
    contest = Race(title, 2 * CHAINS * SWEEPS, command, peers, CHAINS * PEER_SWEEPS)
    return contest, partial(sweep_products, arrays, rows)


def many_chains(gibbsite: Gibbsite, data: Path) -> Work:
    """The first updates of a run, in which the most units flip."""
    rows = binary_rows(data)[: MANY_CHAINS * MANY_UPDATES]
    title = f"PCD-{MANY_STEPS}, {MANY_CHAINS:,} chains"
    return training(gibbsite, title, Training(batch=MANY_CHAINS, steps=MANY_STEPS), rows, 1)


# How each race is prepared, and how many times faster than the fastest peer gibbsite should be.
RACES: dict[str, tuple[Callable[[Gibbsite, Path], Work], int]] = {
    "batch-100": (partial(binary, batch=100, epochs=10, rate=0.05), 6),
    "batch-10": (partial(binary, batch=10, epochs=2, rate=0.01), 1),
    "fashion": (fashion, 4),
    "gaussian": (gaussian, 2),
    "protein": (partial(protein, jumps="off"), 8),
    "protein-jumps": (partial(protein, jumps="on"), 1),
    "gibbs": (sampling, 9),
    "gibbs-unrounded": (partial(sampling, flags=("--rounding", "off")), 1),
    "ais": (annealing, 9),
    "pcd-100": (many_chains, 9),
}


def main() -> None:
    parser = common.make_parser(__doc__, RACES)
    common.add_repeats_flag(parser)
    options = parser.parse_args()

    with common.open_gibbsite(options) as gibbsite:
        machine = limits.measure(gibbsite)

        def row(name: str) -> Row:
            prepare, target = RACES[name]
            contest, products = prepare(gibbsite, options.data)
            ours, theirs = race.run(gibbsite, contest, options.repeats)
            limit, by = machine.speed(products())
            return [
                *(contest.work, f"{ours:,.0f}", *race.peer_cells(theirs)),
                common.speedup(ours / race.fastest(theirs), target),
                *(f"{limit:,.0f} ({by})", f"{ours / limit:.0%}"),
            ]

        race.print_setting(gibbsite, options.repeats, machine.note())
        common.print_table(
            ["Work", "gibbsite", *race.PEERS, "Over the fastest", "Limit", "Our share"],
            map(row, options.only or RACES),
        )


if __name__ == "__main__":
    main()
