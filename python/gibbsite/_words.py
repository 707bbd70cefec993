"""The RBM over windows of words."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._abilities import Reporting, Scoring, Transforming
from ._call import Call
from ._data.forms import Data, Input, is_path, natural
from ._data.table import Table
from ._library import PathName, encode, library
from ._options import Auto
from ._parameters import WithHiddenKinds, WithMethod

if TYPE_CHECKING:
    from typing_extensions import Self


def as_corpus(texts: Data, call: Call, blank: str = "") -> Table:
    """Each text is a string or a list of words. `blank` stands in for one without any."""
    lines = [each if isinstance(each, str) else " ".join(each) for each in texts]
    text = "".join((" ".join(line.split()) or blank) + "\n" for line in lines)
    corpus = Table()

    call.run(library.gbs_table_from_text, encode(text), call, corpus.out)
    if corpus.shape[0] != len(lines):
        raise ValueError("a sentence has no words; leave it out")
    return corpus


@dataclass(kw_only=True, repr=False, eq=False)
class WordRBM(Transforming, Scoring, Reporting, WithMethod, WithHiddenKinds):
    """A language model: an RBM over windows of words, each of which has a learnt vector.

    Its data is a list of sentences, each a string or a list of words, or the name of a file with
    one sentence a line. A row of `score_samples` and `transform` is a sentence.

    Parameters
    ----------
    window : int, default 3
        The words that are seen together.
    embedding : int, default 64
        The numbers in each word's vector.
    vocabulary : int, default "auto"
        The most words to keep; the rarer become <unk>.
    tokenize : "spaces" or "words"
        With "words", sentences also split at punctuation and lose their capitals.

    `gibbsite help train` explains the others.
    """

    _kind = "words"

    vocabulary: int | Auto = "auto"
    min_count: int = 1
    window: int = 3
    embedding: int = 64
    word_sampler: str = "mh"
    mh_steps: int = 50
    dropout: float | Auto = "auto"
    tokenize: str = "spaces"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _take(self, X: Data, call: Call, model: Any) -> Input:
        return Input(X if is_path(X) else as_corpus(X, call), call, model)

    def fit(self, X: Data, y: Data = None, *, valid: Data = None) -> Self:  # type: ignore[override]
        """Trains a new model on sentences, and perhaps monitors it on those of `valid`."""
        if valid is not None and not is_path(valid):
            valid = as_corpus(valid, self._call({"tokenize": self.tokenize}))
        return self._fit(X, valid=valid)

    def sample(
        self,
        n: int = 100,
        *,
        prompt: str | None = None,
        longest: int = 200,
        temperature: float | Auto = "auto",
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> list[str]:
        """Draws `n` sentences, each of which starts with `prompt`."""
        table = self._draw(n, locals())
        return [table.sentence(row) for row in range(operator.index(n))]

    def predict(
        self,
        X: Data = None,
        *,
        prompt: str | None = None,
        top: int = 10,
        seed: int = 0,
        output: PathName | None = None,
        force: bool = False,
    ) -> Any:
        """A frame of the likely words after each sentence of `X`, or after `prompt`."""
        sentences = self._rows(X)
        words = natural(self._derive(library.gbs_predict, locals(), sentences))
        return words.astype({"sentence": int, "rank": int})

    def neighbors(self, word: str, *, top: int = 10) -> Any:
        """A frame of the words whose vectors are nearest to that of `word`, with their cosines."""
        return natural(self._derive(library.gbs_neighbors, locals(), encode(word)))
