"""gibbsite against itself at 784 x 500: Adam, threads, a second job, and more rows."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import common
from common import Array, Gibbsite, Row, verdict

HIDDEN, EPOCHS = 500, 10
PLAIN = (*common.PLAIN_PCD, "--learning-rate", 0.05, "--steps", 1)
DEFAULT = ("--method", "pcd", "--monitor", "none", "--valid-fraction", 0)
PARTS = ["adam", "threads", "jobs", "rows"]

Timed = Callable[[], float]


def comparisons(gibbsite: Gibbsite, rows: Array) -> Iterator[tuple[str, str, Timed, Timed, str]]:
    """A part's name, a title, the two times to divide, and the target."""
    every, tenth = gibbsite.save("every", rows), gibbsite.save("tenth", rows[: len(rows) // 10])

    def training(*flags: object, data: object = every, name: str = "model") -> Timed:
        common_flags = (
            "--hidden",
            HIDDEN,
            "--batch-size",
            100,
            "--chains",
            100,
            "--epochs",
            EPOCHS,
        )
        return lambda: gibbsite.run(
            "train", data, "-o", gibbsite.scratch / name, *common_flags, *flags
        )

    def side_by_side(jobs: list[Timed]) -> float:
        with ThreadPoolExecutor() as pool:
            return sum(pool.map(lambda job: job(), jobs)) / len(jobs)

    plain = training(*PLAIN)
    yield (
        "adam",
        "Speed of Adam with centring, over plain SGD's",
        plain,
        training(*DEFAULT, "--steps", 1),
        ">0.7",
    )
    for title, flags in [("PCD-1", PLAIN), ("the default PCD", (*DEFAULT, "--epochs", 3))]:
        one, two = (training(*flags, "--threads", threads) for threads in (1, 2))
        yield "threads", f"Speed of two threads over one, {title}", one, two, ">1.85"
    alone = [training(*PLAIN, "--threads", 1, name=name) for name in ("one", "other")]
    yield (
        "threads",
        "The machine's limit: speed of two jobs of one thread over one",
        lambda: 2 * alone[0](),
        partial(side_by_side, alone),
        ">1.85",
    )
    pair = [training(*PLAIN, name=name) for name in ("one", "other")]
    yield (
        "jobs",
        "Time of two jobs at once, over one alone",
        partial(side_by_side, pair),
        plain,
        "<2.5",
    )
    yield "rows", "Time of ten times the rows", plain, training(*PLAIN, data=tenth), "<11"


def ratio_row(title: str, pair: Sequence[Timed], target: str, repeats: int) -> Row:
    ratios = [pair[0]() / pair[1]() for _ in range(repeats)]
    median = statistics.median(ratios)
    met = median >= float(target[1:]) if target[0] == ">" else median <= float(target[1:])
    return [title, f"{median:.2f}", f"{min(ratios):.2f} to {max(ratios):.2f}", verdict(target, met)]


def main() -> None:
    parser = common.make_parser(__doc__, PARTS)
    common.add_repeats_flag(parser)
    options = parser.parse_args()
    rows = common.binarized_mnist(options.data, "train")

    with common.open_gibbsite(options) as gibbsite:
        common.print_setting(
            gibbsite, [], f"Each ratio is the median of {options.repeats} pairs of runs"
        )
        common.print_table(
            ["Comparison", "Ratio", "Range", "Target"],
            (
                ratio_row(title, (above, below), target, options.repeats)
                for name, title, above, below, target in comparisons(gibbsite, rows)
                if name in (options.only or PARTS)
            ),
        )


if __name__ == "__main__":
    main()
