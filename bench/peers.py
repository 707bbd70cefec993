"""Our files in EVcouplings, adabmDCA and dimod, and a race with adabmDCA to Pearson 0.95."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import dimod
import numpy as np
import torch
from adabmDCA.api.training import train_model
from adabmDCA.io import load_params
from adabmDCA.statmech import compute_energy
from evcouplings.couplings.model import CouplingsModel

import common
import proteins
from common import Array, Bench, Row

GAP_FIRST = "-" + proteins.LETTERS[:-1]
TARGET, SOONER = 0.95, 10


def energies(bench: Bench, rows: Path) -> Array:
    path = bench.gibbsite.scratch / "energies.npy"
    bench.gibbsite.run("score", bench.model, rows, "--quantity", "free-energy", "-o", path)
    return np.asarray(np.load(path).ravel())


def exported(bench: Bench, name: str, *data: Path) -> Path:
    path = bench.gibbsite.scratch / name
    bench.gibbsite.run("export", bench.model, *data, "-o", path)
    return path


def gap_row(name: str, ours: Array, theirs: Any) -> Row:
    """Energies may differ by a constant."""
    return [name, str(len(ours)), f"{np.std(ours):.2f}", f"{np.ptp(ours - np.asarray(theirs)):.1e}"]


def file_rows(bench: Bench) -> Iterator[Row]:
    family = proteins.kunitz_path(bench.options.data)
    sequences = proteins.read_sequences(family)
    whole = (sequences < len(GAP_FIRST) - 1).all(1)

    for gaps, kept in (("ignore", whole), ("letter", np.ones_like(whole))):
        bench.train(family, *proteins.PSEUDO_LIKELIHOOD, "--gaps", gaps)
        ours = energies(bench, bench.gibbsite.save("letters", sequences[kept]))
        texts = ["".join(proteins.LETTERS[x] for x in row) for row in sequences[kept]]
        peer = CouplingsModel(str(exported(bench, "ours.model", family)))
        yield gap_row(f"EVcouplings, --gaps {gaps}", ours, -peer.hamiltonians(texts)[:, 0])

    params = load_params(str(exported(bench, "ours.dat")), GAP_FIRST, torch.device("cpu"))
    hot = torch.eye(len(GAP_FIRST))[(sequences + 1) % len(GAP_FIRST)]
    yield gap_row("adabmDCA", ours, compute_energy(hot, params))

    spins = np.random.default_rng(0).choice([-1, 1], (500, 30))
    path = bench.gibbsite.save("spins", spins)
    bench.train(path, *proteins.PSEUDO_LIKELIHOOD)
    bqm = dimod.BQM.from_serializable(json.loads(exported(bench, "ours.json").read_text()))
    yield gap_row("dimod", energies(bench, path), bqm.energies((spins, range(spins.shape[1]))))


def report_files(bench: Bench) -> None:
    header = ["Our file in", "Rows", "Deviation of energies", "Range of differences"]
    common.print_table(header, file_rows(bench))


def report_race(bench: Bench) -> None:
    """adabmDCA has its own defaults, and is stopped once it has taken too long."""
    family = proteins.kunitz_path(bench.options.data)
    seconds = bench.train(family, "--target-pearson", TARGET)
    ours = bench.gibbsite.results("info", bench.model)["training"]
    vars(torch.jit).setdefault("script", torch.jit._script.script)  # which late versions hide
    latest: dict[str, float] = {}
    start = time.perf_counter()

    def note(progress: Any) -> None:
        latest.update(progress.metrics, updates=progress.gradient_steps)
        if time.perf_counter() - start > bench.options.patience * seconds:
            raise TimeoutError

    with suppress(TimeoutError):
        train_model(str(family), device="cpu", target_pearson=TARGET, progress=note)
    theirs = time.perf_counter() - start
    common.print_table(
        ["Kunitz, 10,000 chains", "Updates", "Pearson", "Seconds", "Target"],
        [
            ["gibbsite", str(ours["updates"]), f"{ours['pair_pearson']:.3f}", f"{seconds:.0f}", ""],
            [
                "adabmDCA",
                f"{latest['updates']:.0f}",
                f"{latest['Pearson']:.3f}",
                f"{theirs:.0f}",
                common.verdict(f"{SOONER}x", theirs >= SOONER * seconds),
            ],
        ],
    )


PARTS = {"files": report_files, "race": report_race}


def main() -> None:
    parser = common.make_parser(__doc__, PARTS)
    common.add_train_flags(parser)
    parser.add_argument("--patience", type=float, default=20, metavar="X", help="times our seconds")
    options = parser.parse_args()

    with common.open_gibbsite(options) as gibbsite:
        common.print_setting(
            gibbsite,
            ["adabmDCA", "evcouplings", "dimod", "torch"],
            common.train_flags_note(options),
        )
        for name in options.only or PARTS:
            PARTS[name](Bench(gibbsite, options))


if __name__ == "__main__":
    main()
