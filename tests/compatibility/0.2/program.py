"""Release 0.2: a program that uses every new class, method and argument, in an empty folder."""

import inspect
import pickle
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import gibbsite

warnings.simplefilter("ignore", gibbsite.GibbsiteWarning)

STORED = Path(__file__).parent / "models"

random = np.random.default_rng(0)
y = np.arange(40) % 2
X = (y[:, None] ^ (random.random((40, 4)) < 0.1)).astype(float)
ones = np.ones(40)
numbers = (X + random.normal(0, 0.3, X.shape)).round(1)
sentences = ["the cat sat", "a dog ran"] * 10
stars = [[1, 10, 5], [1, 11, 4], [2, 10, 4], [2, 12, 1], [3, 11, 5], [3, 12, 2]]
later = [[1, 12, 1], [2, 11, 5], [3, 10, 5]]
picture = random.integers(0, 256, (12, 16), np.uint8)

# ---- What each class can do, and the arguments that may be given by position

ALL = "fit info save"
SCORING = f"{ALL} evaluate score score_samples"
FEATURES = f"{SCORING} transform fit_transform get_feature_names_out set_output"
METHODS = {
    gibbsite.RBM: "partial_fit set_output",
    gibbsite.RBMImputer: "partial_fit set_output",
    gibbsite.RBMClassifier: "partial_fit set_output",
    gibbsite.RBMRegressor: f"{ALL} partial_fit predict predict_quantiles score",
    gibbsite.RBMOutlierDetector: f"{ALL} partial_fit predict fit_predict decision_function",
    gibbsite.ConditionalRBM: f"{FEATURES} sample impute report",
    gibbsite.ConvolutionalRBM: f"{FEATURES} sample impute denoise export",
    gibbsite.SparseCoding: f"{FEATURES} export",
    gibbsite.TopicRBM: f"{FEATURES} report export",
    gibbsite.RatingsRBM: f"{SCORING} predict recommend report",
    gibbsite.PatchModel: f"{SCORING} sample impute denoise report",
    gibbsite.EnergyModel: f"{SCORING} sample diagnose load",
}
BY_POSITION = {
    gibbsite.RBM.partial_fit: "self X y sample_weight",
    gibbsite.RBM.export: "self path X",
    gibbsite.RBM.couplings: "self X",
    gibbsite.RBMClassifier.partial_fit: "self X y sample_weight",
    gibbsite.RBMRegressor.fit: "self X y sample_weight",
    gibbsite.RBMRegressor.partial_fit: "self X y sample_weight",
    gibbsite.RBMRegressor.predict_quantiles: "self X quantiles",
    gibbsite.ConditionalRBM.sample: "self X n",
    gibbsite.RatingsRBM.recommend: "self X",
    gibbsite.PatchModel.sample: "self n",
    gibbsite.EnergyModel: "energy",
    gibbsite.EnergyModel.sample: "self n",
}

assert [int(part) for part in gibbsite.__version__.split(".")[:2]] >= [0, 2]
for owner, names in METHODS.items():
    assert all(callable(getattr(owner, name)) for name in names.split()), owner
for function, names in BY_POSITION.items():
    given = {name: name for name in names.split()}
    assert inspect.signature(function).bind_partial(*given).arguments == given, function

# ---- Arguments, in the groups that calls share. Those that 0.1 lacks come first

EVERY = {"device": "cpu", "encoding": "utf-8", "random_state": 1}
CELLS = {"not_missing": "NULL", "dates": "day-first", "keep_totals": True}
READING = CELLS | {"missing": [-999], "alphabet": "auto", "focus": None}
JUMPS = {"jumps": True, "positive_phase": "means", "target_pearson": 0}
BRIEF = EVERY | READING | {"hidden": 3, "epochs": 2, "threads": 1}

RUN = EVERY | {
    "hidden": 2,
    "epochs": 2,
    "patience": "auto",
    "batch_size": 20,
    "optimizer": "auto",
    "learning_rate": 0.05,
    "decay": "linear",
    "momentum": 0,
    "l1": 0,
    "l2": "auto",
    "valid_fraction": "auto",
    "monitor": "auto",
    "checkpoint": "run.checkpoint",
    "checkpoint_seconds": 600,
    "resume": False,
    "seed": 1,
    "threads": 1,
    "verbose": False,
}
ROWS = {"sparsity": 0, "sparsity_cost": 1, "weights": None, "identity": 0.8, "label": None}
KINDS = {"visible": "auto", "column": None, "scale": 1, "binarize": "sample"}
TABLE = RUN | READING | ROWS | KINDS | {"shape": None}
HIDDEN = {"hidden_kind": "binary", "hidden_levels": 4}
METHOD = {"method": "cd", "steps": 2}
CHAINS = METHOD | JUMPS | {"chains": "auto", "rungs": "auto", "centering": True, "rounding": True}
OUT = {"output": "out.csv", "force": True}

# ---- The classes of 0.1

rbm = gibbsite.RBM(model="rbm", **BRIEF, **JUMPS | {"positive_phase": "draws"}).fit(X)
table = gibbsite.RBM(model="table", **BRIEF).fit(numbers)
imputer = gibbsite.RBMImputer(model="auto", **BRIEF, **JUMPS).fit(X)
hybrid = gibbsite.RBMClassifier(**BRIEF, **JUMPS)
gibbsite.DBN(**BRIEF | {"hidden": (3, 2)}, **JUMPS).fit(X)
gibbsite.DBM(**BRIEF | {"hidden": (3, 2)}, **JUMPS).fit(X)
gibbsite.DBNClassifier(**BRIEF, **JUMPS).fit(X, y)
gibbsite.Autoencoder(**BRIEF).fit(X)
gibbsite.WordRBM(hidden=3, embedding=4, epochs=2, dropout=0.1, **EVERY).fit(sentences)

assert table.info()["model"] == "table"
assert table.sample(5, keep_blanks=True).shape == rbm.sample(5, chains=5).shape == (5, 4)
assert "fit" in table.diagnose(numbers, valid=numbers)
assert "fits" in table.report(numbers, valid=numbers, show_rows=True, output="t.html", force=True)
assert list(rbm.finetune(X, y - 1, not_missing=-1, epochs=1).classes_) == [-1, 0]

assert imputer.partial_fit(X=X, y=None, sample_weight=ones) is imputer
hybrid.partial_fit(X=X, y=y, sample_weight=ones, classes=[0, 1, 2]).partial_fit(X, y)
assert list(hybrid.classes_) == [0, 1, 2]
assert list(rbm.set_output(transform="pandas").transform(X)) == ["h1", "h2", "h3"]

# ---- Spins and alignments

VISIBLE = BRIEF | JUMPS | {"hidden": 0}
ising = gibbsite.BoltzmannMachine(**VISIBLE).fit(X)
assert (ising.couplings(X=X)["coupling_error"] > 0).all()
assert gibbsite.BoltzmannMachine(tied=True, **VISIBLE).fit(X).couplings()["coupling"].nunique() == 1
gibbsite.BoltzmannMachine(synchrony=True, **VISIBLE).fit(X).export("synchrony", force=True)
assert np.load("synchrony/synchrony_bias.npy").size == 5

family = STORED / "family.a2m"
FOCUS = {"focus": "first", "alphabet": "rna", "method": "pseudo-likelihood"}
potts = gibbsite.BoltzmannMachine(gaps="ignore", **VISIBLE | FOCUS).fit(family)
assert list(potts.mutations(mutants=["A11G:G15C"])) == ["mutant", "log_probability_change"]
potts.export("potts.model", X=family, force=True)
potts.export("potts.dat", force=True)
assert type(gibbsite.import_arrays("potts.dat", alphabet="rna")) is gibbsite.BoltzmannMachine
assert gibbsite.read(family, focus="first").shape == (10, 4)

# ---- Files

Path("words.csv").write_bytes("word,count\nNULL,1\ncafé,2\n".encode("latin-1"))
words = gibbsite.read("words.csv", encoding="windows-1252", not_missing="NULL")
assert list(words["word"]) == ["NULL", "café"]
assert gibbsite.info(pd.DataFrame(numbers), model="rbm", **CELLS)["rows"] == 40

# ---- Regression and outliers

regressor = gibbsite.RBMRegressor(init=None, **TABLE).fit(X=numbers, y=y, sample_weight=ones)
regressor.partial_fit(X=numbers, y=y, sample_weight=ones)
low, high = regressor.predict_quantiles(X=numbers, quantiles=(0.1, 0.9), draws=20, seed=2)
assert regressor.predict(X=numbers).shape == low.shape == y.shape
assert (low <= high).all()

detector = gibbsite.RBMOutlierDetector(
    contamination=0.2, model="rbm", init=None, **TABLE, **HIDDEN, **CHAINS
).fit(numbers)
margins = detector.decision_function(X=numbers)
np.testing.assert_allclose(margins, detector.score_samples(X=numbers) - detector.offset_)
np.testing.assert_array_equal(detector.predict(X=numbers), np.where(margins < 0, -1, 1))

# ---- Features

atoms = gibbsite.SparseCoding(**TABLE).fit(numbers)
filters = gibbsite.ConvolutionalRBM(filter=2, pool=2, **TABLE | {"shape": (2, 2)}, **CHAINS).fit(X)
topics = gibbsite.TopicRBM(vocabulary=5, min_count=2, column=None, method="pt", steps=1, **RUN)
topics.fit(X=sentences, y=None, valid=sentences)

assert atoms.transform(numbers).shape == filters.transform(X).shape == (40, 2)
assert topics.transform(sentences).shape == (20, 2)

# ---- Contexts and ratings

pieces = pd.DataFrame(X, columns=list("abcd")).assign(piece=np.repeat(["one", "two"], 20))
player = gibbsite.ConditionalRBM(
    given="a", history=2, by="piece", pretrain_epochs=1, **TABLE, **HIDDEN, **METHOD
).fit(pieces)
assert len(player.sample(X=pieces, n=3, steps=5, chains="auto", seed=2, **OUT)) == 6

critic = gibbsite.RatingsRBM(forget_users=True, **RUN).fit(X=stars, y=None, valid=later)
errors = critic.predict(X=later, rated=stars, seed=2, **OUT) - np.array(later)[:, 2]
rmse = critic.evaluate(X=later, rated=stars, seed=2)["rmse"]

np.testing.assert_allclose(rmse, np.sqrt(np.mean(errors**2)), 1e-4)
assert list(critic.recommend(X=stars, top=1, **OUT)["item"].astype(int)) == [12, 11, 10]
assert len(critic.score_samples(X=later, rated=stars, seed=2, **OUT)) == 3
assert critic.score(X=later, y=None) == critic.evaluate(later)["ndcg"]
assert "rmse" in critic.report(X=later, rated=stars, seed=2, output="stars.html", force=True)

# ---- Photographs

patches = gibbsite.PatchModel(patch=2, **RUN).fit(X=[picture], y=None, valid=[picture])
mask = np.eye(*picture.shape, dtype=bool)
mean = patches.evaluate(X=picture)["log_likelihood"]

np.testing.assert_allclose(patches.score_samples(X=picture, **OUT), mean, 1e-5)
assert patches.score(X=picture, y=None) == mean
assert patches.sample(n=3, seed=2, output="patches.png", force=True).shape == (3, 2, 2)
assert patches.denoise(X=picture, noise=5, output=None, force=False).dtype == np.uint8
assert (patches.impute(X=picture, mask=mask, output=None, force=False) == picture)[~mask].all()

for model in (table, atoms, filters, topics, player, critic, patches):
    model.save("model.safetensors", force=True)
    assert type(gibbsite.load("model.safetensors")) is type(model)
    assert pickle.loads(pickle.dumps(model)).info() == model.info()

# ---- An energy, which is that of the stored files


def features(rows, _):
    return -np.c_[rows.sum(axis=1), (rows[:, 1:] * rows[:, :-1]).sum(axis=1)]


def energy(rows, weights):
    return features(rows, weights) @ weights


CHAIN = {"energy": energy, "columns": 6, "parameters": [0, 0], "parameter_gradient": features}
SAMPLER = {"sampler": "gibbs", "steps": 20, "rungs": "auto", "seed": 2}
bits = np.loadtxt(STORED / "bits.csv", delimiter=",", skiprows=1)

chain = gibbsite.EnergyModel(
    visible="binary",
    levels=None,
    row_gradient=None,
    chains=10,
    rungs="auto",
    **CHAIN,
    **RUN | {"hidden": "auto"},
    **METHOD,
).fit(bits)
assert chain.sample(n=5, clamp={2: 1}, chains=5, temperature=1, **SAMPLER, **OUT)[:, 1].all()
assert "mixed" in chain.diagnose(**SAMPLER)

chain.load(path=STORED / "energy.safetensors")
np.testing.assert_allclose(chain.parameters_, [-1.39848, 1.77437], atol=1e-4)
np.testing.assert_allclose(chain.score(bits), -3.58786, atol=1e-4)

# The checkpoint scores -3.86, and an unbroken run -3.61.
KEPT = {"method": "pcd", "steps": 1, "chains": 50, "learning_rate": 0.01, "epochs": 400}
checkpoint = shutil.copy(STORED / "checkpoint-energy.safetensors", ".")
resumed = gibbsite.EnergyModel(checkpoint=checkpoint, resume=True, **CHAIN, **KEPT).fit(bits)
assert resumed.training_["updates"] == 400
assert resumed.score(bits) > -3.7
