"""The word model: its perplexity, and how its cost grows with the vocabulary."""

import argparse
import gzip
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

import common
import race
import torch_words
from common import Array, Bench, Row, verdict
from trigram import KneserNey

PERPLEXITY_TARGET = 80
SAMPLER_GAP, ENTROPY_GAP = 0.05, 0.08
GROWTH_TARGET, EXACT_TARGET, PYTORCH_TARGET = 2, 50, 5

SENTENCE_WORDS = 20  # on average
TIMED_EPOCHS = 2
MOST_HELD_OUT = 0.9
DISTRIBUTIONS = {"Zipf": 1, "uniform": 0}  # the power of its rank that divides a word's chance

SAME_ALGORITHM = (
    *("--hidden", torch_words.HIDDEN, "--method", "cd", "--optimizer", "adam"),
    *("--window", torch_words.WINDOW, "--embedding", torch_words.EMBEDDING, "--steps", 1),
    *("--batch-size", torch_words.BATCH, "--mh-steps", torch_words.PROPOSALS),
)


@dataclass(frozen=True)
class Sizes:
    sentences: int | None  # of Shakespeare; None is all
    random_tokens: int
    random_words: int
    tokens: int
    few_words: int
    many_words: int
    updates: dict[str, int]  # how many each side is timed over


FULL = Sizes(
    sentences=None,
    random_tokens=200_000,
    random_words=1000,
    tokens=1_000_000,
    few_words=1000,
    many_words=100_000,
    updates={"mh": 5000, "exact": 100, "PyTorch": 1000},
)
QUICK = Sizes(
    sentences=100,
    random_tokens=2000,
    random_words=20,
    tokens=4000,
    few_words=20,
    many_words=2000,
    updates={"mh": 20, "exact": 5, "PyTorch": 5},
)


def sizes_of(options: argparse.Namespace) -> Sizes:
    return QUICK if options.quick else FULL


def write_text(bench: Bench, name: str, sentences: list[str]) -> Path:
    path = bench.gibbsite.scratch / f"{name}.txt"
    path.write_text("\n".join(sentences) + "\n", encoding="utf-8")
    return path


def train(bench: Bench, corpus: Path, *flags: object) -> float:
    quick = ["--epochs", 1] if bench.options.quick else []
    return bench.train(corpus, "--model", "words", *quick, *flags)


def made_up_tokens(count: int, words: int, power: int) -> Array:
    """Independent draws, and every word once, in a random order."""
    random = np.random.default_rng(0)
    odds = np.arange(1.0, words + 1) ** -power
    drawn = random.choice(words, count - words, p=odds / odds.sum())
    return random.permutation(np.concatenate([np.arange(words), drawn]))


def sentences_of(tokens: Array) -> list[str]:
    """A sentence has the same chance to end after any word."""
    ends = np.random.default_rng(1).random(len(tokens) - 1) < 1 / SENTENCE_WORDS
    sentences = np.split(tokens, 1 + np.flatnonzero(ends))
    return [" ".join(f"w{token}" for token in sentence) for sentence in sentences]


def read_shakespeare(options: argparse.Namespace, split: str) -> list[str]:
    path = options.data / "text" / f"shakespeare.{split}.txt.gz"
    return gzip.decompress(path.read_bytes()).decode().splitlines()[: sizes_of(options).sentences]


def shakespeare(bench: Bench) -> Iterator[Row]:
    training, testing = (read_shakespeare(bench.options, split) for split in ("train", "test"))
    corpus, test = write_text(bench, "train", training), write_text(bench, "test", testing)
    seconds = train(bench, corpus)
    results = bench.evaluate(test)

    task, ours = f"Shakespeare, {results['tokens']:,} test tokens", results["perplexity"]
    target = verdict(f"at most {PERPLEXITY_TARGET}", ours <= PERPLEXITY_TARGET)
    yield [task, f"perplexity, trained in {seconds:.0f} s", f"{ours:.1f}", target]
    yield [task, "the unigram's", f"{results['unigram_perplexity']:.1f}", ""]
    yield [task, "a Kneser-Ney trigram's", f"{KneserNey(training).perplexity(testing):.1f}", ""]

    seconds = train(bench, corpus, "--method", "cd")
    by_cd = bench.evaluate(test)["perplexity"]
    yield [task, f"by `--method cd`, trained in {seconds:.0f} s", f"{by_cd:.1f}", ""]

    if not bench.options.no_exact:
        seconds = train(bench, corpus, "--word-sampler", "exact")
        exact = bench.evaluate(test)["perplexity"]
        target = verdict(f"mh within {SAMPLER_GAP:.0%}", abs(by_cd / exact - 1) <= SAMPLER_GAP)
        yield [task, f"by exact draws, trained in {seconds:.0f} s", f"{exact:.1f}", target]


def random_words(bench: Bench) -> Iterator[Row]:
    """The floor is the perplexity, on the same test tokens, of the law that drew them."""
    sizes = sizes_of(bench.options)
    sentences = sentences_of(made_up_tokens(sizes.random_tokens, sizes.random_words, power=0))
    held_out = len(sentences) // 10
    train(bench, write_text(bench, "train", sentences[held_out:]))
    results = bench.evaluate(write_text(bench, "test", sentences[:held_out]))

    words = results["tokens"] - held_out
    nats = words * math.log(sizes.random_words) + held_out * math.log(SENTENCE_WORDS)
    nats -= (words - held_out) * math.log(1 - 1 / SENTENCE_WORDS)
    ours, floor = results["perplexity"], math.exp(nats / results["tokens"])

    task = f"{sizes.random_tokens:,} random tokens, {sizes.random_words:,} words"
    met = floor <= ours <= (1 + ENTROPY_GAP) * floor
    target = verdict(f"from {floor:.1f}, by their entropy, to {ENTROPY_GAP:.0%} more", met)
    yield [task, "perplexity", f"{ours:.1f}", target]


def growth(bench: Bench) -> Iterator[Row]:
    """Whole processes, which take turns."""
    sizes = sizes_of(bench.options)
    measure = f"seconds with {sizes.many_words:,} words / with {sizes.few_words:,}"

    for name, power in DISTRIBUTIONS.items():
        corpora = [
            write_text(bench, str(words), sentences_of(made_up_tokens(sizes.tokens, words, power)))
            for words in (sizes.many_words, sizes.few_words)
        ]
        for monitor in ("none", "auto"):
            flags = ["--epochs", TIMED_EPOCHS, "--monitor", monitor]
            rounds = [
                [train(bench, corpus, *flags) for corpus in corpora]
                for _ in range(bench.options.repeats)
            ]
            many, few = np.min(rounds, axis=0)
            yield [
                f"{sizes.tokens:,} {name} tokens, `{' '.join(map(str, flags))}`",
                *(measure, f"{many:.1f} / {few:.1f} = {many / few:.2f}x"),
                verdict(f"at most {GROWTH_TARGET}x", many <= GROWTH_TARGET * few),
            ]


def update_seconds(bench: Bench, tokens: Array, sampler: str) -> float:
    """Two passes less one. Holding sentences out shortens a pass, and keeps the vocabulary."""
    sizes = sizes_of(bench.options)
    corpus = write_text(bench, "train", sentences_of(tokens))
    held_out = min(MOST_HELD_OUT, 1 - sizes.updates[sampler] * torch_words.BATCH / len(tokens))
    command = [
        *("train", corpus, "-o", bench.model, "--model", "words", "--word-sampler", sampler),
        *(*SAME_ALGORITHM, "--method", "cd", "--monitor", "none", "--valid-fraction", held_out),
    ]

    best = dict.fromkeys((1, 2), math.inf)
    for _ in range(bench.options.repeats):
        for epochs in best:
            start = time.perf_counter()
            results = bench.gibbsite.results(*command, "--epochs", epochs)
            best[epochs] = min(best[epochs], time.perf_counter() - start)
    if results["vocabulary"] < sizes.many_words:
        raise ValueError("the held-out words left the vocabulary, so the time means nothing")
    return (best[2] - best[1]) / (int(results["updates"]) / 2)


def pytorch_update_seconds(bench: Bench, tokens: Array) -> tuple[float, int]:
    """At its best thread count, and that count."""
    updates = sizes_of(bench.options).updates["PyTorch"]
    work = partial(torch_words.Machine(torch.from_numpy(tokens)).train, updates)
    return min(
        (race.time_peer(work, threads) / updates, threads)
        for threads in race.thread_counts() * bench.options.repeats
    )


def updates(bench: Bench) -> Iterator[Row]:
    sizes = sizes_of(bench.options)
    for name, power in DISTRIBUTIONS.items():
        tokens = made_up_tokens(sizes.tokens, sizes.many_words, power)

        task = f"{sizes.many_words:,} {name} words"
        ours = update_seconds(bench, tokens, "mh")
        yield [task, "ms an update, mh", f"{1e3 * ours:.3f}", ""]
        theirs, threads = pytorch_update_seconds(bench, tokens)
        target = common.speedup(theirs / ours, PYTORCH_TARGET)
        yield [task, f"ms an update, PyTorch ({threads} threads)", f"{1e3 * theirs:.3f}", target]
        # An exact update costs the same for any words, so a corpus of each word once will do.
        exact = update_seconds(bench, np.unique(tokens), "exact")
        target = common.speedup(exact / ours, EXACT_TARGET)
        yield [task, "ms an update, exact", f"{1e3 * exact:.3f}", target]


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "shakespeare": shakespeare,
    "random": random_words,
    "growth": growth,
    "updates": updates,
}


def main() -> None:
    parser = common.make_parser(__doc__, PARTS)
    parser.add_argument("--no-exact", action="store_true", help="skip exact draws on Shakespeare")
    common.add_train_flags(parser)
    common.add_repeats_flag(parser)
    common.add_quick_flag(parser)
    options = parser.parse_args()

    with common.open_gibbsite(options) as gibbsite:
        notes = [race.torch_note(), common.train_flags_note(options), common.quick_note(options)]
        common.print_setting(gibbsite, ["torch", "numpy"], *notes)
        bench = Bench(gibbsite, options)
        common.print_table(
            ["Task", "Measure", "Figure", "Target"],
            (row for name in options.only or PARTS for row in PARTS[name](bench)),
        )


if __name__ == "__main__":
    main()
