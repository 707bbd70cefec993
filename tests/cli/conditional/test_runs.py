"""What every conditional family shares with the other models: threads, checkpoints and resuming."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import INTERRUPTED, PATIENCE, command, contents, results, run
from networks import write_table

RANDOM = np.random.default_rng(0)
ROWS = {
    "piece": np.arange(400) // 40,
    "bit": RANDOM.integers(0, 2, 400),
    "size": RANDOM.normal(size=400).round(2),
    "kind": RANDOM.choice(["a", "b", "c"], 400),
}
RATINGS = {
    name: RANDOM.integers(0, most, 3000)
    for name, most in [("user", 300), ("item", 90), ("rating", 5)]
}
COUNTS = {f"w{word}": RANDOM.poisson(1, 300) for word in range(70)}
TEXT = "".join(" ".join(f"w{word}" for word in RANDOM.zipf(1.3, 8) % 200) + "\n" for _ in range(60))

FAMILIES = {
    "sequences": (
        ROWS,
        "--history 2 --by piece --given kind --steps 3 --pretrain-epochs 5",
        "impute",
    ),
    "ratings": (RATINGS, "--model ratings", "predict"),
    "topics": (COUNTS, "--model topics", "score"),
    "words": (TEXT, "--model words --embedding 8", "score"),
}


@pytest.fixture(params=FAMILIES)
def family(request):
    data, flags, job = FAMILIES[request.param]
    if isinstance(data, str):
        Path("data.txt").write_text(data)
    else:
        write_table("data.txt", data)
    return f"train data.txt --hidden 18 {flags}", job


def test_the_threads_change_no_byte(family):
    train, job = family
    for threads in (1, 3):
        run(train, f"--epochs 4 --threads {threads} -o model{threads}")
        run(job, f"model1 data.txt --threads {threads} -o out{threads}.csv")

    assert contents("model1") == contents("model3")
    assert contents("out1.csv") == contents("out3.csv")


def test_an_interrupted_run_opens_and_resumes_to_the_same_bytes(family):
    train = family[0] + " --epochs 400 --threads 1"
    words = command([train, "--checkpoint-seconds 0 --quiet -o broken"])
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
        while not Path("broken.checkpoint").exists() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == INTERRUPTED

    assert results("eval broken.checkpoint data.txt")["rows"] > 0
    run(train, "--resume -o broken")
    run(train, "-o whole")
    assert contents("broken") == contents("whole")
