"""The classification RBM against enumeration, and what predict and eval say of any classifier."""

from pathlib import Path

import numpy as np
import pytest
from harness import contents, refusal, results, run
from networks import (
    CLASSES,
    COLUMN_KINDS,
    LEAST_Z,
    PLAIN,
    Model,
    assert_gradient,
    class_log_weights,
    counts_among,
    every_row,
    every_state,
    gradient_after,
    log_softmax,
    log_sum,
    misfit,
    mixed_table,
    rows_of,
    table_from,
    without,
    write_table,
)

TRAIN = "train rows.csv --label class"
BRIEF = "--epochs 40 --learning-rate 0.05 --l2 0 --monitor none"
CHOICES = {"bit": [0.0, 1.0], "side": [-1.0, 1.0], "tint": list("xyz"), "flag": [0.0, 1.0]}
STATES = every_row(**CHOICES)


def small_table(**how):
    return without(mixed_table(**how), "size", "count", "score", "form")


def parameters(model):
    return [name for name in model.tensors if not name.startswith(("base.", "training."))]


def label_term(loss, log_chances, given):
    """Minus the loss of each row, which is 0 for an unlabelled one."""
    right = (log_chances * given).sum(axis=1)
    if loss == "log":
        return right
    rival = np.where(given, -np.inf, log_chances).max(axis=1)
    return np.minimum(0, right - rival - 1) * given.any(axis=1)


@pytest.mark.parametrize(
    ("loss", "hidden"),
    [
        ("log", "70"),
        ("margin", "5"),
        ("log", "4 --hidden-kind spin,binomial"),
        ("log", "2 --hidden-kind categorical --hidden-levels 3"),
        ("log", "4 --hidden-kind gaussian,relu,double-relu,poisson"),
    ],
)
def test_a_discriminative_rbm_climbs_its_label_term(loss, hidden):
    table = small_table() if "gaussian" in hidden else mixed_table()
    kinds = "" if "gaussian" in hidden else COLUMN_KINDS
    table["class"][::7] = ""
    write_table("rows.csv", table)
    weights = np.arange(40) % 4 / 2
    np.save("weights.npy", weights)
    run(TRAIN, kinds, BRIEF.replace("40", "8"), f"--generative-weight 0 --hidden {hidden} -o first")

    flags = f"--generative-weight 0 --label-loss {loss} --weights weights.npy --centering off"
    rbm, gradient = gradient_after(1, f"{TRAIN} --init first {flags}", 0.05)
    values, given = rbm.encode(table), table["class"][:, None] == CLASSES

    def objective(tensors):
        terms = label_term(loss, rbm.log_chances(tensors, values), given)
        return np.average(terms, weights=weights * given.any(axis=1))

    assert_gradient(gradient, objective, rbm.tensors, parameters(rbm), 5e-5, 2, step=1e-4)


@pytest.mark.parametrize(
    ("hidden", "copies", "tolerance"), [(2, 1, 2e-5), (9, 1, 2e-5), (3, 800, 0.01)]
)
def test_a_hybrid_adds_the_weighted_likelihood_of_all_rows(hidden, copies, tolerance):
    """An unlabelled row's class is drawn, so that case takes many copies of each row."""
    table = small_table()
    write_table("rows.csv", small_table(seed=1) | {"class": np.roll(table["class"], 1)})
    run(TRAIN, BRIEF, f"--hidden {hidden} --method exact --generative-weight 1 -o first")
    if copies > 1:
        table["class"][np.arange(40) % 4 > 0] = ""
    write_table("rows.csv", rows_of(table, np.arange(40 * copies) % 40))

    flags = "--method exact --generative-weight 0.7 --centering off"
    rbm, gradient = gradient_after(1, f"{TRAIN} --init first {flags}", 0.05)
    values, given = rbm.encode(table), table["class"][:, None] == CLASSES
    labelled = given.any(axis=1)

    def objective(tensors):
        logs = class_log_weights(tensors, values)
        log_z = log_sum(class_log_weights(tensors, rbm.encode(STATES)), axis=None)
        joint = np.where(labelled, (logs * given).sum(axis=1), log_sum(logs)) - log_z
        return label_term("log", log_softmax(logs), given)[labelled].mean() + 0.7 * joint.mean()

    assert_gradient(gradient, objective, rbm.tensors, parameters(rbm), tolerance)


@pytest.mark.parametrize("method", ["cd", "pcd", "fpcd", "pt", "ptt", "pseudo-likelihood"])
def test_every_method_adds_its_own_gradient_to_the_same_label_term(method):
    write_table("rows.csv", small_table())
    run(TRAIN, BRIEF, "--hidden 4 --method cd -o first")
    first = Model("first")

    def step(flags):
        run(
            TRAIN,
            f"--init first --method {method} --centering off",
            flags,
            PLAIN,
            "--epochs 1 --learning-rate 1 -o next",
        )
        tensors = Model("next").tensors
        return np.hstack([(tensors[n] - first.tensors[n]).ravel() for n in parameters(first)])

    expected = step("--generative-weight 0") + 0.5 * step("--label-loss none")
    assert step("--generative-weight 0.5") == pytest.approx(expected, abs=1e-5)


def chances_in(answers):
    return np.stack([answers[name].astype(float) for name in CLASSES], axis=1)


@pytest.fixture(params=["rbm", "net"])
def classifier(request):
    """The file `model`, trained on rows.csv, and a fresh table in new.csv."""
    write_table("rows.csv", mixed_table(60))
    run(TRAIN, COLUMN_KINDS, BRIEF, "--hidden 6 --method cd -o model")
    if request.param == "net":
        run("finetune model rows.csv --see-input --force", BRIEF, "-o model")
    table = mixed_table(90, holes=0.1 * (request.param == "net"), seed=1)
    write_table("new.csv", table)
    return Model("model"), table


def test_predict_and_eval_give_what_the_formulas_do(classifier):
    model, table = classifier
    logs = model.log_chances(model.tensors, model.encode(table))
    table["class"][::9] = ""
    write_table("new.csv", table)

    answers = table_from("predict model new.csv --probabilities")
    assert list(answers) == CLASSES
    assert list(table_from("predict model new.csv")["class"]) == [
        CLASSES[k] for k in logs.argmax(axis=1)
    ]
    assert chances_in(answers) == pytest.approx(np.exp(logs), abs=1e-5)

    report = results("eval model new.csv")
    given = table["class"][:, None] == CLASSES
    confusion = given.T @ np.eye(3)[logs.argmax(axis=1)]
    assert (report["labelled_rows"], report["classes"]) == (80, CLASSES)
    assert report["confusion"] == confusion.tolist()
    assert report["accuracy"] == pytest.approx(confusion.trace() / 80)
    assert report["majority_accuracy"] == pytest.approx(given.sum(axis=0).max() / 80)
    assert report["log_loss"] == pytest.approx(-logs[given].mean(), abs=1e-5)


@pytest.mark.parametrize(
    "job", ["predict model new.csv --probabilities", "transform model new.csv"]
)
def test_nothing_in_the_label_column_changes_an_answer(classifier, job):
    table = mixed_table(30, holes=0.05, seed=2)
    others = [np.roll(table["class"], 1), np.full(30, "?"), np.full(30, "yak")]
    written = set()

    for rows in [table, without(table, "class"), *(table | {"class": cells} for cells in others)]:
        write_table("new.csv", rows)
        run(job, "--force -o out.csv")
        written.add(contents("out.csv"))
    assert len(written) == 1


def test_a_row_with_holes_gets_the_chances_summed_over_them():
    write_table("rows.csv", small_table(rows=90, holes=0.1))
    run(TRAIN, BRIEF, "--hidden 4 --method exact --generative-weight 1 -o model")
    rbm, table = Model("model"), small_table(holes=0.4, seed=1)
    write_table("new.csv", table)

    fits = [
        np.isin(table[name].astype(str), ["", "nan"])[:, None] | (table[name][:, None] == cells)
        for name, cells in STATES.items()
    ]
    sums = np.all(fits, axis=0) @ np.exp(class_log_weights(rbm.tensors, rbm.encode(STATES)))

    answers = table_from("predict model new.csv --probabilities")
    assert chances_in(answers) == pytest.approx(sums / sums.sum(axis=1)[:, None], abs=1e-5)


def test_holes_that_are_too_many_to_sum_over_are_estimated():
    table = {f"c{i}": mixed_table(90, seed=i)["bit"] for i in range(14)}
    write_table("rows.csv", table | {"class": np.array(CLASSES)[np.arange(90) % 3]})
    run(TRAIN, BRIEF, "--hidden 20 --method pcd --generative-weight 1 -o model")
    rbm, seen = Model("model"), every_state(2)
    write_table("new.csv", {f"c{i}": seen[:, i] if i < 2 else np.full(4, "?") for i in range(14)})

    logs = class_log_weights(rbm.tensors, {"binary": every_state(14)})
    chances = np.exp(log_softmax(log_sum(logs.reshape(-1, 4, 3), axis=0)))

    answers = table_from("predict model new.csv --probabilities")
    assert chances_in(answers) == pytest.approx(chances, abs=0.15)
    assert np.ptp(chances[:, 0]) > 0.3


@pytest.mark.parametrize("name", CLASSES[:2])
def test_clamping_the_label_draws_the_rows_of_that_class(name):
    write_table("rows.csv", small_table(rows=90))
    run(TRAIN, BRIEF, "--hidden 4 --method exact --generative-weight 1 -o model")
    rbm = Model("model")
    chances = np.exp(log_softmax(class_log_weights(rbm.tensors, rbm.encode(STATES)).T))

    samples = table_from(f"sample model -n 4000 --sampler gibbs --steps 40 --clamp class={name}")
    misfits = [misfit(counts_among(samples, STATES), of_class) for of_class in chances]

    assert set(samples["class"]) == {name}
    assert [z < LEAST_Z for z in misfits] == [other == name for other in CLASSES]


def test_numbered_labels_from_a_file_come_back_as_those_numbers(bits):
    labels = np.array([10, 70])[bits[:, 0]]
    np.save("rows.npy", bits)
    np.save("labels.npy", np.where(np.arange(200) % 2, labels, -1))
    run("train rows.npy --labels labels.npy --hidden 4 --method cd", BRIEF, "-o model")
    run("predict model rows.npy -o out.npy")

    assert np.mean(np.load("out.npy") == labels) > 0.95
    assert list(table_from("predict model rows.npy --probabilities")) == ["10", "70"]


def test_a_few_labels_among_many_rows_are_all_monitored(bits):
    np.save("rows.npy", np.tile(bits, (30, 1)))
    labels = np.full(6000, -1)
    labels[1:60:3] = np.arange(20) % 2
    np.save("labels.npy", labels)

    report = results(
        "train rows.npy --labels labels.npy --hidden 4 --method cd --epochs 1",
        "--generative-weight 0.1 --valid-fraction 0 -o model",
    )
    assert (
        report["train_accuracy"] == results("eval model rows.npy --labels labels.npy")["accuracy"]
    )


@pytest.mark.parametrize("start", ["train rows.npy", "finetune origin rows.npy"])
@pytest.mark.parametrize(
    ("labels", "parts"),
    [
        (np.arange(199) % 2, ["199", "200"]),
        (np.full(200, 4), ["class", "4"]),
        (np.full(200, np.nan), ["no", "label"]),
    ],
)
def test_labels_that_cannot_teach_are_refused(bits, start, labels, parts):
    np.save("rows.npy", bits)
    np.save("labels.npy", labels)
    run("train rows.npy --hidden 3 --epochs 1 -o origin")

    message = refusal(start, "--labels labels.npy -o model")
    assert all(part in message for part in ["labels.npy", *parts]), message


def test_eval_names_a_label_that_training_never_saw(classifier):
    _, table = classifier
    table["class"][4] = "yak"
    write_table("new.csv", table)

    message = run("eval model new.csv --quiet").stderr
    assert all(part in message for part in ["line 6", "yak", "cat, dog, emu", "unlabelled"])


def test_classes_that_are_codes_reach_an_array_of_any_length():
    Path("rows.csv").write_text("x,code\n" + "0,007\n1,010\n" * 40_000)
    run("train rows.csv --model rbm --label code --hidden 2 --epochs 2 --monitor none -o model")
    run("predict model rows.csv -o guesses.npy")

    assert np.load("guesses.npy").ravel().tolist() == [7, 10] * 40_000
