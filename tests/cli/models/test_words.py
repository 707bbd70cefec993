"""Word models through the command, against their free energy in NumPy."""

import gzip
import math
from pathlib import Path

import numpy as np
import pytest
from harness import contents, refusal, results, run
from networks import LEAST_Z, Model, array_from, log_softmax, misfit, table_from

TRAIN = "--model words --embedding 19 --hidden 20 --learning-rate 0.03 --batch-size 50 --l2 0"
UNKNOWN, END, START = range(3)
HELD_OUT = "the cat sees a dog\nthe zebra sleeps\na <unk> sees the king today\ndog\n"


def sentences(count):
    random = np.random.default_rng(0)

    def someone():
        return f"{random.choice(['the', 'a'])} {random.choice(['cat', 'dog', 'king', 'queen'])}"

    return "".join(
        f"{someone()} {random.choice(['sleeps', 'sings', f'sees {someone()}'])}\n"
        for _ in range(count)
    )


class Words(Model):
    def __init__(self, path):
        super().__init__(path)
        self.path = path
        self.words = self.about["vocabulary"]["words"]
        self.vectors = self.tensors["embedding"]
        self.biases = self.tensors["visible.categorical.bias"].reshape(-1, len(self.words))

    def windows(self, sentence):
        """One for each word of the sentence, and for its end."""
        numbers = [self.words.index(w) if w in self.words else UNKNOWN for w in sentence.split()]
        padded = [START] * (len(self.biases) - 1) + numbers + [END]
        return np.lib.stride_tricks.sliding_window_view(padded, len(self.biases))

    def fields(self, windows):
        weights = self.tensors["weights.hidden.binary.visible.categorical"]
        inputs = self.vectors[windows].reshape(len(windows), -1) @ weights.T
        return inputs + self.tensors["hidden.binary.bias"]

    def log_next(self, window):
        """Of every word in the window's last place."""
        tried = np.array([[*window[:-1], word] for word in range(len(self.words))])
        logs = self.biases[-1] + np.logaddexp(0, self.fields(tried)).sum(axis=1)
        logs[START] = -np.inf
        return log_softmax(logs)

    def log_after(self, prompt):
        return self.log_next(self.windows(prompt)[-1])

    def log_likelihood(self, sentence):
        return sum(self.log_next(window)[window[-1]] for window in self.windows(sentence))


@pytest.fixture(scope="module", params=["--window 3", "--window 4 --word-sampler exact"])
def words(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    (folder / "corpus.txt").write_text(sentences(200))
    run("train", folder / "corpus.txt", TRAIN, request.param, "--epochs 30 -o", folder / "model")
    return Words(folder / "model")


def test_predict_lists_the_exact_chances_of_the_next_word(words):
    Path("starts.txt").write_text(HELD_OUT * 5)
    listed = table_from("predict", words.path, "starts.txt --top 1000")

    for number, line in enumerate((HELD_OUT * 5).splitlines(), 1):
        mine = listed["sentence"] == str(number)
        chances = listed["probability"][mine].astype(float)
        numbers = [words.words.index(word) for word in listed["word"][mine]]
        assert sorted([*numbers, START]) == list(range(len(words.words)))
        assert chances.sum() == pytest.approx(1)
        assert list(chances) == sorted(chances, reverse=True)
        assert np.log(chances) == pytest.approx(words.log_after(line)[numbers], abs=1e-4)

    best = table_from("predict", words.path, "--prompt the --top 4")["word"]
    assert set(best) == {"cat", "dog", "king", "queen"}


def test_eval_and_score_count_every_word_and_every_end(words):
    Path("new.txt").write_text(HELD_OUT)
    logs = [words.log_likelihood(line) for line in HELD_OUT.splitlines()]
    last = np.hstack([words.windows(line)[:, -1] for line in HELD_OUT.splitlines()])
    report = results("eval", words.path, "new.txt")

    assert array_from("score", words.path, "new.txt") == pytest.approx(logs, abs=1e-4)
    assert (report["rows"], report["tokens"], report["unknown_tokens"]) == (4, 19, 2)
    assert report["log_likelihood"] == pytest.approx(np.mean(logs), abs=1e-4)
    assert report["perplexity"] == pytest.approx(math.exp(-sum(logs) / 19), rel=1e-4)
    assert np.exp(words.biases).sum(axis=1) == pytest.approx(1)
    assert report["unigram_perplexity"] == pytest.approx(math.exp(-words.biases[-1][last].mean()))


def test_a_grammar_is_learnt_far_below_its_unigram(words):
    Path("new.txt").write_text(sentences(400))
    report = results("eval", words.path, "new.txt")

    assert report["perplexity"] < 0.4 * report["unigram_perplexity"]


def test_transform_averages_the_hidden_means_over_a_sentence(words):
    lines = [*HELD_OUT.splitlines(), sentences(40).replace("\n", " ")]
    Path("new.txt").write_text("\n".join(lines))
    means = [(1 / (1 + np.exp(-words.fields(words.windows(line))))).mean(axis=0) for line in lines]

    assert array_from("transform", words.path, "new.txt") == pytest.approx(
        np.array(means), abs=1e-5
    )


def test_neighbors_are_ranked_by_the_cosine_of_their_vectors(words):
    units = words.vectors / np.linalg.norm(words.vectors, axis=1)[:, None]
    cosines = dict(zip(words.words[3:], units[3:] @ units[words.words.index("king")], strict=True))
    nearest = sorted(cosines, key=cosines.get, reverse=True)[1:6]

    listed = results("neighbors", words.path, "king --top 5")["neighbors"]
    assert [each["word"] for each in listed] == nearest
    assert [each["similarity"] for each in listed] == pytest.approx(
        [cosines[word] for word in nearest], abs=1e-5
    )
    assert set(nearest[:3]) == {"cat", "dog", "queen"}


@pytest.mark.parametrize(("prompt", "temperature"), [("", 1), ("the cat", 2.5)])
def test_sentences_are_drawn_a_word_at_a_time_after_their_prompt(words, prompt, temperature):
    run(
        "sample",
        words.path,
        Path(f"--prompt={prompt}"),
        f"--temperature {temperature}",
        "-n 5000 --longest 2 -o out.txt",
    )
    lines = Path("out.txt").read_text().splitlines()
    assert len(lines) == 5000
    assert all(line.startswith(prompt) for line in lines)

    counts = np.zeros((len(words.words),) * 2)
    for line in lines:
        first, second, *_ = [*map(words.words.index, line[len(prompt) :].split()), END, END]
        counts[first, second] += 1

    def after(text):
        return np.exp(log_softmax(words.log_after(text) / temperature))

    seconds = np.array([after(f"{prompt} {word}") for word in words.words])
    seconds[END] = np.arange(len(words.words)) == END
    assert misfit(counts, after(prompt)[:, None] * seconds) < LEAST_Z


def test_random_words_score_no_better_than_their_entropy_and_near_it():
    """Each token is one of 20 words or the end, whatever came before; no sentence is empty."""
    random = np.random.default_rng(0)
    chances = 1 / np.arange(2, 23) / np.sum(1 / np.arange(2, 23))
    for name in ["corpus.txt", "new.txt"]:
        tokens = random.choice(["\n", *(f"w{n} " for n in range(20))], 15000, p=chances)
        lines = [line for line in "".join(tokens).splitlines() if line]
        Path(name).write_text("\n".join(lines))
    logs = [math.log(chances[1 + int(word[1:])]) for line in lines for word in line.split()]
    total = sum(logs) + len(lines) * math.log(chances[0] / (1 - chances[0]))

    run("train corpus.txt --model words --embedding 16 --hidden 16 --epochs 3 -o model")
    report = results("eval model new.txt")

    assert report["tokens"] == len(logs) + len(lines)
    assert 1 < report["perplexity"] / math.exp(-total / report["tokens"]) < 1.08


def test_training_on_the_next_word_nears_the_entropy_of_a_chain():
    """Each of 200 words, more than a shortlist holds, is followed by one of two."""
    random = np.random.default_rng(0)
    for name, count in [("train.txt", 20000), ("test.txt", 2000)]:
        words = np.cumsum(random.choice([1, 17], count)) % 200
        Path(name).write_text(" ".join(f"w{word}" for word in words) + "\n")
    trained = results(
        "train train.txt --model words --window 2 --hidden 32 --embedding 16 -o model"
    )

    assert "acceptance" not in trained
    assert 2 < results("eval model test.txt")["perplexity"] < 2.6


def test_a_corpus_on_one_very_long_line_is_one_sentence():
    Path("line.txt").write_text("one two three four " * 20000)
    trained = results("train line.txt", TRAIN, "--method cd --epochs 1 --batch-size 500 -o model")
    report = results("eval model line.txt")

    assert 0 < trained["acceptance"] < 1
    assert (report["rows"], report["tokens"]) == (1, 80001)
    assert report["perplexity"] < 1.1


def test_gzip_gives_the_same_model():
    Path("corpus.txt").write_text(sentences(20))
    Path("corpus.gz").write_bytes(gzip.compress(contents("corpus.txt")))
    for name in ["corpus.txt", "corpus.gz"]:
        run("train", name, TRAIN, f"--epochs 1 -o {name}.model")

    assert contents("corpus.txt.model") == contents("corpus.gz.model")


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        (b"a fine line\ncaf\xe9 au lait\n", ["line 2", "UTF-8"]),
        (b"", ["empty"]),
        (b" \n\n\t\n", ["no words"]),
        (bytes(range(256)) * 4, ["binary"]),
    ],
)
def test_a_corpus_that_is_no_text_is_refused(content, parts):
    Path("corpus.txt").write_bytes(content)
    message = refusal("train corpus.txt --model words -o model")

    assert all(part in message for part in ["corpus.txt", *parts]), message


def test_an_unknown_word_is_answered_with_near_spellings(words):
    message = refusal("neighbors", words.path, "quen")

    assert '"quen"' in message
    assert "queen" in message
