"""An epoch over sparse rows of made-up topics, with ten times the columns and no more entries."""

from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

import common
from common import Bench, Row

ROWS, DRAWS, HIDDEN = 100_000, 52, 100
TOPICS, TOPICS_A_ROW = 30, 3
COLUMNS = (5000, 50_000)
TARGET = 3


def write_rows(path: Path, columns: int) -> Path:
    """Words have Zipf's frequencies, and each topic favours about a sixth of them."""
    generator = np.random.default_rng(1)
    frequencies = generator.permutation(1 / (np.arange(columns) + 20))
    odds = frequencies * generator.gamma(0.15, size=(TOPICS, columns))
    own = generator.integers(TOPICS, size=(ROWS, TOPICS_A_ROW))
    topics = np.take_along_axis(own, generator.integers(TOPICS_A_ROW, size=(ROWS, DRAWS)), 1)

    words = np.empty_like(topics)
    for topic, its in enumerate(odds):
        words[topics == topic] = generator.choice(
            columns, (topics == topic).sum(), p=its / its.sum()
        )
    places = np.arange(ROWS).repeat(DRAWS), words.ravel()
    matrix = scipy.sparse.csr_matrix((np.ones(words.size), places), (ROWS, columns))
    scipy.io.mmwrite(path, matrix, field="pattern", symmetry="general")
    return path


def main() -> None:
    parser = common.make_parser(__doc__, [])
    common.add_train_flags(parser)
    common.add_repeats_flag(parser)
    options = parser.parse_args()

    with common.open_gibbsite(options) as gibbsite:
        files = [write_rows(gibbsite.scratch / f"{count}.mtx", count) for count in COLUMNS]
        flags = ["-o", Bench(gibbsite, options).model, "--hidden", HIDDEN, "--epochs", 1]
        rounds = [
            [gibbsite.results("train", path, *flags, *options.train_flags) for path in files]
            for _ in range(options.repeats)
        ]
        best = [min(runs, key=lambda run: run["seconds"]) for runs in zip(*rounds, strict=True)]

        def row(columns: int, run: dict[str, float]) -> Row:
            keys = "valid_log_likelihood", "independent_log_likelihood", "seconds"
            return [f"{columns:,}", *(f"{run.get(key, np.nan):.2f}" for key in keys)]

        common.print_setting(gibbsite, [], common.train_flags_note(options))
        common.print_table(
            ["Columns", "Held out", "Independent", "Seconds"], map(row, COLUMNS, best)
        )
    ratio = best[1]["seconds"] / best[0]["seconds"]
    print(f"\n{ratio:.2f} times as long ({common.verdict(f'at most {TARGET}', ratio <= TARGET)})")


if __name__ == "__main__":
    main()
