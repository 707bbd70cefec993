"""Couplings, mutations and sampled sequences, against NumPy on the stored parameters."""

import csv
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from harness import USAGE, contents, refusal, results, run

PROTEIN, RNA = "ACDEFGHIKLMNPQRSTVWY-", "ACGU-"
LENGTH = 5  # so all 5^5 RNA sequences can be listed
BRIEFLY = "--epochs 40 --learning-rate 0.03 --l2 0.01 --method pcd --steps 2"
POTTS = "--model bm --hidden 0 --method pseudo-likelihood --l2 0.01"
MACHINES = {
    "potts": POTTS,
    "rbm": f"--hidden 3 {BRIEFLY}",
    "gaussian rbm": f"--hidden 3 --hidden-kind gaussian {BRIEFLY}",
    "categorical rbm": f"--hidden 1 --hidden-kind categorical {BRIEFLY}",
    "bm": f"--model bm --hidden 3 {BRIEFLY}",
}


def write_fasta(path, sequences):
    Path(path).write_text("".join(f">{name}\n{letters}\n" for name, letters in sequences.items()))


def write_family(path, letters):
    """The fourth column mostly follows from the first."""
    random = np.random.default_rng(2)
    rows = random.integers(0, len(letters), (300, LENGTH))
    rows[:270, 3] = (rows[:270, 0] + 1) % len(letters)
    write_fasta(path, {n: "".join(letters[k] for k in row) for n, row in enumerate(rows)})


def table(*words):
    return list(csv.DictReader(run(*words, "-o -").stdout.splitlines()))


def one_hot(sequence, letters=RNA):
    return np.eye(len(letters))[[letters.index(letter) for letter in sequence]].ravel()


class Machine:
    """The parameters in a model's file, with one kind of unit on each side."""

    def __init__(self, path):
        self.path = path
        stored = Path(path).read_bytes()
        start = 8 + int.from_bytes(stored[:8], "little")
        self.tensors = {
            name: np.frombuffer(stored[start:][slice(*entry["data_offsets"])], "<f4")
            .reshape(entry["shape"])
            .astype(float)
            for name, entry in json.loads(stored[8:start]).items()
            if name.startswith(("visible", "hidden", "weights", "base.visible"))
        }
        self.b, self.c = self.find("visible", "bias"), self.find("hidden", "bias", shape=0)
        visible, hidden = len(self.b), len(self.c)
        self.w = self.find("weights", "hidden", "visible", shape=(hidden, visible))
        self.u = self.find("weights", "visible", "visible", shape=(visible, visible))
        self.v = self.find("weights", "hidden", "hidden", shape=(hidden, hidden))

    def find(self, *parts, shape=None):
        """A tensor by its name without the kinds, or zeros."""
        for name, tensor in self.tensors.items():
            words = name.split(".")
            if (words[:1] + words[1::2] if words[0] == "weights" else words[::2]) == list(parts):
                return tensor
        return np.zeros(shape)

    def hidden_terms(self, rows):
        """Each row's log of the sum over hidden states, and their covariance given the row."""
        fields = self.c + rows @ self.w.T
        if "hidden.gaussian.bias" in self.tensors:
            variances = np.exp(-self.find("hidden", "log_precision"))
            return fields**2 @ variances / 2, np.tile(np.diag(variances), (len(rows), 1, 1))

        states = np.array(list(itertools.product([0, 1], repeat=len(self.c))))
        if "hidden.categorical.bias" in self.tensors:
            states = np.eye(len(self.c))
        logs = fields @ states.T + (states @ self.v * states).sum(1) / 2
        totals = np.logaddexp.reduce(logs, axis=1)
        chances = np.exp(logs - totals[:, None])
        means = chances @ states
        squares = np.einsum("rs,sk,sl->rkl", chances, states, states)
        return totals, squares - means[:, :, None] * means[:, None, :]

    def log_weights(self, rows):
        return rows @ self.b + (rows @ self.u * rows).sum(1) / 2 + self.hidden_terms(rows)[0]

    def chances(self, states):
        logs = self.log_weights(states)
        return np.exp(logs - np.logaddexp.reduce(logs))

    def couplings(self, states):
        covariance = np.tensordot(self.chances(states), self.hidden_terms(states)[1], 1)
        return self.u + self.w.T @ covariance @ self.w


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("family")
    for name, letters in [("rna", RNA), ("protein", PROTEIN)]:
        write_family(folder / f"{name}.fasta", letters)
    for name, flags in MACHINES.items():
        run("train", folder / "rna.fasta", flags, "--identity 0 --monitor none -o", folder / name)
    run("train", folder / "protein.fasta", POTTS, "--epochs 5 -o", folder / "protein")
    return {name: Machine(folder / name) for name in [*MACHINES, "protein"]}


@pytest.fixture(scope="module")
def all_sequences():
    return np.array([one_hot(letters) for letters in itertools.product(RNA, repeat=LENGTH)])


def contact_scores(couplings, base):
    """Letters count by their frequencies under the fields `base`."""
    odds = np.exp(base.reshape(LENGTH, len(RNA))[:, :-1])
    shares = odds / odds.sum(1, keepdims=True)
    left, right = shares[:, :, None, None], shares[None, None]
    blocks = couplings.reshape(LENGTH, len(RNA), LENGTH, len(RNA))[:, :-1, :, :-1]
    blocks = blocks - (left * blocks).sum(1, keepdims=True)
    blocks = blocks - (right * blocks).sum(3, keepdims=True)
    norms = 4 * np.sqrt((left * right * blocks**2).sum((1, 3))) * (1 - np.eye(LENGTH))
    means = norms.sum(1) / (LENGTH - 1)
    return norms - np.outer(means, means) / means.mean()


def values(pairs, heading, matrix):
    """A column of the command's list, and the same pairs' entries in a matrix."""
    expected = [matrix[int(pair["i"]) - 1, int(pair["j"]) - 1] for pair in pairs]
    return np.array([float(pair[heading]) for pair in pairs]), np.array(expected)


@pytest.mark.parametrize("name", MACHINES)
def test_contact_scores_are_corrected_norms_of_effective_couplings(name, machines, all_sequences):
    machine = machines[name]
    pairs = table("couplings", machine.path)
    base = machine.tensors["base.visible.categorical.bias"] * (name != "potts")
    scores, expected = values(
        pairs, "score", contact_scores(machine.couplings(all_sequences), base)
    )
    tolerance = 1e-5 if name in ["potts", "gaussian rbm"] else 0.08  # the rest use chains

    assert list(pairs[0]) == ["i", "j", "score"]
    assert sorted((int(pair["i"]), int(pair["j"])) for pair in pairs) == list(
        itertools.combinations(range(1, LENGTH + 1), 2)
    )
    assert (pairs[0]["i"], pairs[0]["j"]) == ("1", "4")
    assert list(scores) == sorted(scores, reverse=True)
    assert scores == pytest.approx(expected, abs=tolerance * expected.max())


@pytest.mark.parametrize("flags", [POTTS, f"--hidden 3 {BRIEFLY}", MACHINES["bm"]])
@pytest.mark.parametrize("low", [0, -1])
def test_bits_and_spins_get_signed_couplings_and_names(flags, low, bits):
    rows = np.where(bits[:, :6], 1, low)
    np.savetxt("rows.csv", rows, fmt="%d", delimiter=",", header="a,b,c,d,e,f", comments="")
    run("train rows.csv", flags, "--monitor none -o m")
    pairs = table("couplings m")
    states = np.array(list(itertools.product([low, 1], repeat=6)))
    couplings, expected = values(pairs, "coupling", Machine("m").couplings(states))

    assert list(pairs[0]) == ["i", "j", "score", "coupling", "name_i", "name_j"]
    assert couplings == pytest.approx(expected, abs=0.06 * np.abs(expected).max())
    assert couplings.min() < 0 < couplings.max()
    assert [float(pair["score"]) for pair in pairs] == sorted(np.abs(couplings), reverse=True)
    assert all(pair[f"name_{end}"] == " abcdef"[int(pair[end])] for pair in pairs for end in "ij")


def test_mixed_columns_keep_their_places_and_only_numbers_have_signs():
    random = np.random.default_rng(3)
    x, noise = random.normal(size=(2, 200))
    lines = [f"id{n},{x[n]},{'abc'[n % 3]},{noise[n] - x[n]}\n" for n in range(200)]
    Path("rows.csv").write_text("id,x,colour,y\n" + "".join(lines))
    run("train rows.csv", POTTS, "--monitor none -o m")
    pairs = table("couplings m")

    assert [(pair["i"], pair["j"]) for pair in pairs[:1]] == [("2", "4")]
    assert float(pairs[0]["coupling"]) < 0
    assert [pair["coupling"] for pair in pairs[1:]] == ["", ""]


def test_a_graph_lists_only_its_pairs():
    write_family("family.fasta", RNA)
    Path("edges.csv").write_text("2,5\n4,1\n2,3\n")
    run("train family.fasta", POTTS, "--graph edges.csv --identity 0 --monitor none -o m")
    pairs = [(pair["i"], pair["j"]) for pair in table("couplings m")]

    assert pairs[0] == ("1", "4")
    assert sorted(pairs[1:]) == [("2", "3"), ("2", "5")]


def test_couplings_do_not_depend_on_the_threads(machines):
    for name in ["rbm", "bm"]:
        one, three = (table("couplings", machines[name].path, "--threads", n) for n in "13")
        assert one == three


def test_the_map_is_darkest_at_the_contact(machines):
    run("couplings", machines["potts"].path, "-o map.png")
    run("convert map.png -o map.npy")
    light = np.load("map.npy").reshape(LENGTH, LENGTH, 3).sum(2)

    assert contents("map.png").startswith(b"\x89PNG")
    assert (light == light.T).all()
    assert light[0, 3] == light.min() < light[0, 0] == 3 * 255


@pytest.mark.parametrize("model", ["dbm", "dbn", "autoencoder"])
def test_deep_models_and_nets_are_refused(model, data):
    run("train", data, "--model", model, "--hidden 3,2 --epochs 1 --monitor none -o m")

    assert "--model bm or rbm" in refusal("couplings m -o c.csv", status=USAGE)
    if model != "dbm":
        assert "rbm, bm or dbm" in refusal("mutations m", data, "-o c.csv", status=USAGE)


def changes(machine, sequence, letters=RNA):
    """Each substitution's change, with an N summed over all that it may be."""

    def log_weight(text):
        rows = np.array([one_hot(text.replace("N", letter), letters) for letter in letters])
        return np.logaddexp.reduce(machine.log_weights(rows))

    return {
        f"{old}{at + 1}{new}": log_weight(sequence[:at] + new + sequence[at + 1 :])
        - log_weight(sequence)
        for at, old in enumerate(sequence)
        for new in letters[:-1]
        if old not in f"N-{new}"
    }


def listed(lines, name):
    return {
        line["mutation"]: float(line["log_probability_change"])
        for line in lines
        if next(iter(line.values())) == name
    }


@pytest.mark.parametrize("name", MACHINES)
def test_mutations_are_differences_of_free_energy(name, machines):
    sequences = {"plain": "ACGCU", "gapped, too": "U-GA-", "ambiguous": "NCGCU"}
    write_fasta("wild.fasta", sequences)
    lines = table("mutations", machines[name].path, "wild.fasta")

    assert list(lines[0]) == ["sequence", "mutation", "log_probability_change"]
    for title, sequence in sequences.items():
        assert listed(lines, title) == pytest.approx(changes(machines[name], sequence), abs=1e-4)


def test_changes_are_estimated_where_the_unknown_letters_are_many(machines, all_sequences):
    write_fasta("wild.fasta", {"few": "NNNCU", "many": "NNNCN"})
    words = ("mutations", machines["rbm"].path, "wild.fasta")
    printed = results(*words, "-o m.csv")
    fourth = np.log(machines["rbm"].chances(all_sequences).reshape([5] * 5).sum((0, 1, 2, 4)))
    expected = {f"C4{new}": fourth[RNA.index(new)] - fourth[RNA.index("C")] for new in "AGU"}

    assert (printed["rows"], printed["sequences"], printed["estimated_sequences"]) == (9, 2, 1)
    assert listed(table(*words), "many") == pytest.approx(expected, abs=0.3)


def test_a_protein_that_looks_like_dna_is_read_in_the_models_alphabet(machines):
    write_fasta("wild.fasta", {"short": "ACGTN"})
    found = listed(table("mutations", machines["protein"].path, "wild.fasta"), "short")
    rows = np.array([one_hot(sequence, PROTEIN) for sequence in ["ACGTN", "ACGTW"]])

    assert len(found) == LENGTH * 19
    assert found["N5W"] == pytest.approx(np.diff(machines["protein"].log_weights(rows))[0], 1e-4)


@pytest.mark.parametrize(
    ("sequences", "expected"),
    [
        ({"long": "ACGUACG"}, 'wild.fasta, line 1: the sequence "long" has length 7, but the mod'),
        ({"good": "ACGUA", "cut": "ACG"}, 'wild.fasta, line 3: the sequence "cut" has length 3'),
        ({"protein": "ACLUA"}, 'wild.fasta, line 1, sequence "protein", position 3'),
        ({"empty": "-----"}, "nothing to substitute"),
    ],
)
def test_a_sequence_that_does_not_fit_is_named(sequences, expected, machines):
    write_fasta("wild.fasta", sequences)

    assert expected in refusal("mutations", machines["potts"].path, "wild.fasta -o m.csv")


def test_each_bit_of_a_table_is_flipped(model, data, bits):
    flipped = bits[1] ^ np.eye(12, dtype=int)
    expected = Machine(model).log_weights(flipped) - Machine(model).log_weights(bits[1:2])
    names = [f"c{at + 1}:{bit}>{1 - bit}" for at, bit in enumerate(bits[1])]

    assert listed(table("mutations", model, data), "2") == pytest.approx(
        dict(zip(names, expected, strict=True)), abs=1e-4
    )


@pytest.mark.parametrize("temperature", [0.7, 2])
@pytest.mark.parametrize("name", ["potts", "rbm"])
def test_sampled_sequences_follow_the_temperature(name, temperature, machines, all_sequences):
    """Their mean log weight is within five standard errors, and that at temperature 1 is not."""
    machine, count = machines[name], 2000
    how = f"-n {count} --sampler gibbs --steps 200 --temperature {temperature}"
    run("sample", machine.path, how, "-o new.fasta")
    drawn = np.array([one_hot(line) for line in Path("new.fasta").read_text().split()[1::2]])

    heated = Machine(machine.path)
    for parameters in [heated.b, heated.c, heated.w, heated.u]:
        parameters /= temperature
    logs, found = machine.log_weights(all_sequences), machine.log_weights(drawn)
    error = found.std() / np.sqrt(count)

    assert len(drawn) == count
    assert abs(found.mean() - heated.chances(all_sequences) @ logs) < 5 * error
    assert abs(found.mean() - machine.chances(all_sequences) @ logs) > 5 * error
