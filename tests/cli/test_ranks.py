"""gibbsite-mpi on two ranks."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from devices import logged, mocked, only_on_linux
from harness import BUILD, FAILED, PATIENCE, ROOT, USAGE, command, contents, results, run
from manual import OUTSIDE, blocks, shell
from planted import SHARES, Clusters

PROGRAM = BUILD / "gibbsite-mpi"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="MPI was not found")

# Open MPI keeps memory to the end, and by default neither runs as root nor shares a core.
ENVIRONMENT = os.environ | {
    "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":detect_leaks=0",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_btl": "self,vader",
}
ONE_STEP = "--epochs 1 --batch-size 200 --valid-fraction 0 --optimizer sgd --learning-rate 0.5"


def shared(*words):
    return ["mpirun", "-n", "2", PROGRAM, *command([*words, "--threads 1"])[1:]]


def launch(words, status, more=None):
    done = subprocess.run(
        words,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
        env=(more or {}) | ENVIRONMENT | {"LD_LIBRARY_PATH": mocked()["LD_LIBRARY_PATH"]},
    )
    assert done.returncode == status, done.stderr
    return done


def run_shared(*words, status=0):
    return launch(shared(*words), status)


def run_apart(first, second, status=0):
    """Gives each rank a command line of its own."""
    each = [["-n", "1", *shared(line)[3:]] for line in (first, second)]
    return launch(["mpirun", *each[0], ":", *each[1]], status)


def shared_results(*words):
    return json.loads(run_shared(*words, "--json").stdout)


def arrays(model):
    run("export", model, "--force -o arrays")
    return {path.name: np.load(path) for path in Path("arrays").glob("*.npy")}


@pytest.mark.parametrize(
    "recipe",
    [
        f"--hidden 70 --method ratio-matching --steps 12 {ONE_STEP}",
        f"--model bm --hidden 2 --method exact --centering off {ONE_STEP}",
        f"--model bm --hidden 0 --graph edges.csv --method exact {ONE_STEP}",
        f"--label c1 --hidden 6 --method exact --generative-weight 0.5 {ONE_STEP}",
        f"--model autoencoder --hidden 6 --corruption 0 {ONE_STEP}",
        "--model bm --hidden 0 --method pseudo-likelihood --epochs 3",
    ],
)
def test_the_ranks_gradients_add_up_to_that_of_one_process(data, recipe):
    Path("edges.csv").write_text("1,2\n2,3\n5,9\n")
    run("train", data, recipe, "-o alone.safetensors")
    run_shared("train", data, recipe, "-o shared.safetensors")

    alone, together = arrays("alone.safetensors"), arrays("shared.safetensors")
    assert alone.keys() == together.keys()
    for name, array in alone.items():
        np.testing.assert_allclose(together[name], array, atol=1e-4)


def test_the_ranks_learn_a_table_as_well_as_one_process():
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    np.savetxt("rows.csv", np.c_[x, x + noise / 2], delimiter=",", header="x,y", comments="")
    run("train rows.csv --hidden 8 --epochs 60 -o alone")
    run_shared("train rows.csv --hidden 8 --epochs 60 -o shared")

    alone, together = (results("eval", name, "rows.csv") for name in ["alone", "shared"])
    assert together["log_likelihood"] == pytest.approx(alone["log_likelihood"], abs=0.05)
    assert together["log_likelihood"] > together["independent_log_likelihood"] + 0.5


def test_chains_on_two_ranks_reach_the_same_likelihood(data, model):
    recipe = "--hidden 5 --method pcd --steps 5 --epochs 200 --batch-size 20"
    run_shared("train", data, recipe, "-o shared.safetensors")

    together = results("eval shared.safetensors", data)["log_likelihood"]
    assert together == pytest.approx(results("eval", model, data)["log_likelihood"], abs=0.15)


def test_annealing_gives_the_same_answer_on_two_ranks(data, model):
    words = ("eval", model, data, "--estimator ais --ais-steps 50 --ais-chains 33")

    assert shared_results(*words) == results(*words)


def test_each_rank_draws_rows_of_its_own(model, bits):
    assert shared_results("sample", model, "-n 2001 --sampler exact -o rows.npy")["rows"] == 2001

    rows = np.load("rows.npy")
    assert (rows[:1000] != rows[1000:2000]).any()
    for half in np.array_split(rows, 2):
        np.testing.assert_allclose(half.mean(axis=0), bits.mean(axis=0), atol=0.12)


def test_all_ranks_leave_a_sampler_that_has_not_mixed_on_one():
    """Chains cross between the two clusters of the first rank's model, but not the second's."""
    for name, weight in [("loose", 0.02), ("tight", 0.6)]:
        Path(name).mkdir()
        np.save(f"{name}/weights.npy", np.full((30, 30), weight))
        np.save(f"{name}/visible_bias.npy", np.full(30, -15 * weight))
        np.save(f"{name}/hidden_bias.npy", np.full(30, -15 * weight))
        run("import", name, f"-o {name}.safetensors")
    assert results("sample loose.safetensors -o alone.npy")["sampler"] == "gibbs"

    lines = [f"sample {name}.safetensors -n 64 --json -o rows.npy" for name in ("loose", "tight")]
    done = run_apart(*lines)
    report = json.loads(done.stdout)

    assert (report["sampler"], report["mixed"]) == ("tempering", True)
    assert 0.1 < np.load("rows.npy")[32:].mean() < 0.9


@pytest.mark.parametrize(
    ("words", "cause"),
    [("absent.csv -o new.safetensors", "no such file"), ("builtin:digits -o taken", "exists")],
    ids=["on every rank", "on the first alone"],
)
def test_an_error_ends_all_ranks_with_one_message(words, cause):
    Path("taken").touch()
    said = run_shared("train", words, "--quiet", status=FAILED).stderr
    ours = [line for line in said.splitlines() if line.startswith("gibbsite:")]

    assert len(ours) == 1
    assert cause in ours[0]


@pytest.mark.parametrize(
    "words", ["-", "builtin:digits --labels -"], ids=["as the data", "as the labels"]
)
def test_standard_input_is_refused_as_it_reaches_one_rank(words):
    assert "only the first rank" in run_shared("train", words, "-o new", status=USAGE).stderr


def test_a_word_model_is_told_to_run_as_one_process():
    Path("corpus.txt").write_text("the cat sleeps\na dog sees the king\n")
    said = run_shared("train corpus.txt --model words -o new", status=USAGE).stderr

    assert "word model cannot be shared" in said
    assert "--method" not in said


def test_a_rank_that_cannot_see_the_checkpoint_ends_the_run(data):
    diverging = ("train", data, "--hidden 4 --method pcd --optimizer sgd --learning-rate 1e6")
    run_shared(*diverging, "-o new", status=FAILED)
    assert Path("new.checkpoint").exists()

    Path("node").mkdir()
    each = shared(*diverging, "--resume -o new")[3:]
    words = ["mpirun", "-n", "1", *each, ":", "-n", "1", "-wdir", Path("node").resolve(), *each]
    done = launch(words, FAILED)
    assert "gibbsite: new.checkpoint: " in done.stderr
    assert "no such file" in done.stderr.lower()


def test_after_a_killed_rank_a_resume_ends_in_the_same_bytes(data):
    recipe = ("train", data, "--hidden 8 --method pcd --steps 2 --epochs 400 --monitor none")
    run_shared(*recipe, "-o whole.safetensors")

    words = shared(*recipe, "--checkpoint-seconds 0 -o cut.safetensors")
    with subprocess.Popen(words, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as job:
        while not Path("cut.safetensors.checkpoint").exists():
            assert job.poll() is None
            time.sleep(0.001)
        ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        assert job.wait(PATIENCE) != 0

    assert "ranks" in run(*recipe, "--resume -o cut.safetensors", status=FAILED).stderr
    assert "resuming" in run_shared(*recipe, "--resume --force -o cut.safetensors").stderr
    assert contents("cut.safetensors") == contents("whole.safetensors")


def test_a_signal_to_one_rank_saves_the_run_of_all(data):
    words = shared(
        "train", data, "--hidden 8 --method cd --l2 0 --epochs 9999999 --monitor none -o m"
    )
    with subprocess.Popen(words, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as job:
        while "to train on" not in job.stderr.readline():
            assert job.poll() is None
        ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGTERM)
        assert "the run is kept in m.checkpoint" in job.stderr.read()

    assert results("info m.checkpoint")["model"] == "rbm"


def test_the_first_rank_alone_writes_scores_that_come_in_pieces(bits, model):
    np.save("long.npy", np.tile(bits.astype(np.uint8), (330, 1)))
    run("score", model, "long.npy -o alone.csv")

    assert run_shared("score", model, "long.npy -o -").stdout == Path("alone.csv").read_text()


def test_ranks_that_read_different_data_are_refused(bits):
    np.save("first.npy", bits)
    np.save("second.npy", 1 - bits)
    done = run_apart("train first.npy -o model", "train second.npy -o model", status=FAILED)

    assert done.stderr.count("different data") == 1


def test_ranks_give_clusters_their_shares():
    table = Clusters(bits=60)
    run_shared("train", table.write("rows.csv", table.rows(1000)[0]), "--epochs 300 -o model")
    run_shared("sample model -n 2000 -o drawn.csv")

    assert table.shares(table.read("drawn.csv")) == pytest.approx(SHARES, abs=0.04)


@only_on_linux
def test_each_rank_takes_its_own_card_and_gives_the_cpus_bytes(data):
    line = f"train {data} --hidden 20 --method pcd --epochs 5 --monitor none --l2 0"
    launch(shared(line, "-o cpu"), 0)
    launch(shared(line, "--device gpu -o device"), 0, mocked(cards=2, log="log"))

    assert contents("device") == contents("cpu")
    assert {entry["card"] for entry in logged("log")} == {0, 1}


def test_the_commands_of_the_manual_run():
    """A function stands in for Slurm's launcher, and the runs are cut short."""
    launchers = """
    SLURM_CPUS_PER_TASK=1
    srun() { mpirun -n 2 "${@:2}"; }
    mpirun() {
        case $4 in
        train) command mpirun "$@" --epochs 2 ;;
        eval) command mpirun "$@" --ais-steps 20 ;;
        sample) command mpirun "$@" --steps 20 ;;
        esac
    }
    """
    found = blocks((ROOT / "docs" / "hardware.md").read_text())
    OUTSIDE["images.npy"]("images.npy")
    shell(
        launchers + "".join(block for block in found if "gibbsite-mpi" in block),
        ENVIRONMENT | {"PATH": f"{BUILD}:{os.environ['PATH']}"},
    )

    assert np.load("rows.npy").size == 1000 * 64
    assert results("info model.safetensors")["model"] == "rbm"
