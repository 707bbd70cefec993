"""An interpolated Kneser-Ney trigram with one discount (Chen and Goodman 1998)."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

DISCOUNT = 0.8
ORDER = 3

Gram = tuple[str, ...]


def trigrams(sentences: Iterable[str]) -> Iterator[Gram]:
    """One for each word and each sentence's end."""
    for sentence in sentences:
        words = ["<s>", "<s>", *sentence.split(), "</s>"]
        yield from zip(words, words[1:], words[2:], strict=False)


class KneserNey:
    """A shorter gram is counted once for each different word that comes before it."""

    def __init__(self, sentences: Iterable[str]):
        self.counts: Counter[Gram] = Counter()
        self.totals: Counter[Gram] = Counter()  # of the counts after a context
        self.followers: Counter[Gram] = Counter()  # the different words after a context

        counts = Counter(trigrams(sentences))
        for _ in range(ORDER):
            self.counts.update(counts)
            counts = Counter(gram[1:] for gram in counts)
        for gram, count in self.counts.items():
            self.totals[gram[:-1]] += count
            self.followers[gram[:-1]] += 1

    def probability(self, gram: Gram) -> float:
        """Of the last word, given the others."""
        context = gram[:-1]
        shorter = self.probability(gram[1:]) if context else 1 / self.followers[()]
        if self.totals[context] == 0:
            return shorter
        own = max(self.counts[gram] - DISCOUNT, 0)
        return (own + DISCOUNT * self.followers[context] * shorter) / self.totals[context]

    def perplexity(self, sentences: Iterable[str]) -> float:
        logs = [math.log(self.probability(gram)) for gram in trigrams(sentences)]
        return math.exp(-sum(logs) / len(logs))
