"""The model of patches: its likelihood, its training, and the pictures that it mends."""

import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
from harness import INTERRUPTED, PATIENCE, USAGE, command, contents, refusal, results, run
from photos import error, read_picture, scene, with_noise, write_picture
from safetensors.numpy import load_file
from scipy.linalg import null_space
from scipy.ndimage import gaussian_filter
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("pictures")
    write_picture(path / "a.png", scene(1, 170, 60))
    write_picture(path / "b.jpg", scene(2, 50, 90, True), quality=98)
    write_picture(path / "tiny.png", scene(3, 2, 3))
    return path


@pytest.fixture(scope="module")
def patches(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("patches") / "m"
    run("train", folder, "--patch 6 --hidden 16 --threads 1 -o", path)
    return path


def components(path):
    tensors = load_file(path)
    shares = softmax(tensors["hidden.categorical.bias"].astype(float))
    stacked = tensors["weights.hidden.categorical.visible.gaussian"].astype(float)
    return shares, stacked.reshape(len(shares), -1, stacked.shape[1])


def log_densities(shares, covariances, rows):
    """In a basis of the patches whose mean is zero."""
    basis = null_space(np.ones((1, rows.shape[1])))
    logs = [multivariate_normal(cov=basis.T @ c @ basis).logpdf(rows @ basis) for c in covariances]
    return logsumexp(np.log(shares)[:, None] + logs, axis=0)


@pytest.mark.parametrize("side", [3, 8, 9])
def test_the_likelihood_is_that_of_the_stored_mixture(folder, side):
    run("train", folder, f"--patch {side} --hidden 3 --epochs 1 -o m")
    shares, covariances = components("m")
    picture = scene(9, 4 * side + 1, 20 * side + 2, True)
    write_picture("new/a.png", picture)
    write_picture("new/b.png", picture[:2])
    tiles = picture.mean(axis=2)[: 4 * side, : 20 * side].reshape(4, side, 20, side) / 255
    rows = tiles.transpose(0, 2, 1, 3).reshape(80, -1)
    wanted = log_densities(shares, covariances, rows).mean()
    single = log_densities([1], [np.tensordot(shares, covariances, 1)], rows).mean()

    found = results("eval m new")
    run("score m new -o scores.npy")
    assert found["patches"] == 80
    assert found["log_likelihood"] == pytest.approx(wanted, abs=2e-3)
    assert found["gaussian_log_likelihood"] == pytest.approx(single, abs=2e-3)
    np.testing.assert_allclose(np.load("scores.npy"), [wanted, np.nan], atol=2e-3)


def test_em_finds_a_planted_mixture():
    random = np.random.default_rng(0)
    deviations = np.repeat([0.02, 0.1], [6000, 2000])[:, None, None]
    np.save("rows.npy", 0.5 + deviations * random.normal(size=(8000, 4, 4)))
    run("train rows.npy --patch 4 --hidden 2 -o m")
    shares, covariances = components("m")

    np.testing.assert_allclose(shares, [0.75, 0.25], atol=0.02)
    for covariance, deviation in zip(covariances, [0.02, 0.1], strict=True):
        np.testing.assert_allclose(covariance / deviation**2, np.eye(16) - 1 / 16, atol=0.08)


def test_samples_have_the_covariance_of_the_mixture(patches):
    run("sample", patches, "-n 40000 -o drawn.npy")
    drawn = np.load("drawn.npy").reshape(40000, -1) - 0.5
    wanted = np.tensordot(*components(patches), 1)

    np.testing.assert_allclose(drawn.T @ drawn / 40000, wanted, atol=0.06 * wanted.max())


def test_the_threads_change_no_byte(folder):
    write_picture("noisy.png", with_noise(scene(9, 40, 50, True), 20))
    write_picture("mask.png", np.eye(40, 50, dtype=np.uint8))
    for n in (1, 3):
        run("train", folder, f"--patch 5 --hidden 6 --epochs 2 --threads {n} -o m{n}")
        run(f"denoise m1 noisy.png --noise 20 --threads {n} -o clean{n}.npy")
        run(f"impute m1 noisy.png --mask mask.png --threads {n} -o filled{n}.npy")

    for name in ("m{}", "clean{}.npy", "filled{}.npy"):
        assert contents(name.format(1)) == contents(name.format(3))


def test_an_interrupted_run_resumes_to_the_same_bytes_and_only_on_its_own_pictures(folder):
    flags = "--patch 4 --hidden 6 --epochs 80 --threads 1"
    words = command(["train", folder, flags, "--checkpoint-seconds 0 --quiet -o broken"])
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
        while not Path("broken.checkpoint").exists() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == INTERRUPTED

    assert "other data" in refusal("train", folder / "a.png", flags, "--resume -o broken")
    run("train", folder, flags, "--resume -o broken")
    run("train", folder, flags, "-o whole")
    assert contents("broken") == contents("whole")


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("noise", [10, 40])
def test_denoising_beats_the_best_blur_up_to_the_borders(patches, colour, noise):
    truth = scene(9, 61, 47, colour)
    noisy = with_noise(truth, noise)
    write_picture("noisy.png", noisy)
    run("denoise", patches, f"noisy.png --noise {noise} -o clean.png")
    clean = read_picture("clean.png")
    blurs = [gaussian_filter(noisy.astype(float), s, axes=(0, 1)) for s in np.arange(0.4, 3, 0.2)]
    rim = np.pad(np.zeros((59, 45), bool), 1, constant_values=True)

    assert error(clean, truth) < 0.9 * min(error(blur, truth) for blur in blurs)
    assert error(clean[rim], truth[rim]) < 0.55 * noise


def test_noise_that_was_cut_off_at_black_leaves_no_haze(patches):
    noisy = with_noise(np.full((60, 60), 10, np.uint8), 40)
    write_picture("noisy.png", noisy)
    run("denoise", patches, "noisy.png --noise 40 -o clean.png")

    assert noisy.mean() > 20
    assert read_picture("clean.png").mean() == pytest.approx(10, abs=2)


@pytest.mark.parametrize("shape", [(1, 1), (2, 30), (5, 3), (6, 6), (7, 8)])
def test_a_picture_of_any_size_keeps_it(patches, shape):
    truth = np.full(shape, 120, np.uint8)
    noisy = with_noise(truth, 10)
    write_picture("noisy.png", noisy)
    run("denoise", patches, "noisy.png --noise 10 -o clean.png")

    assert read_picture("clean.png").shape == shape
    assert error(read_picture("clean.png"), truth) <= error(noisy, truth)


def deep_png(pixels):
    """Pillow writes no colour of 16 bits."""
    lines = b"".join(b"\0" + line.astype(">u2").tobytes() for line in pixels)
    header = struct.pack(">2I5B", *pixels.shape[1::-1], 16, 6, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(lines), b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def test_the_kind_of_a_picture_is_kept(patches):
    grey, colour = (with_noise(scene(9, 20, 30, each), 15) for each in (False, True))
    alpha = np.arange(600).reshape(20, 30).astype(np.uint8)
    kinds = {"grey": grey, "colour": colour}
    kinds |= {f"{name}-alpha": np.dstack([each, alpha]) for name, each in kinds.items()}
    for name, picture in kinds.items():
        write_picture(f"{name}.png", picture)
        run("denoise", patches, f"{name}.png --noise 15 --force -o {name}.png")
    write_picture("deep.png", grey.astype(np.uint16) * 257)
    Path("all.png").write_bytes(deep_png(kinds["colour-alpha"].astype(np.uint16) * 257))
    for name in ("deep.png", "all.png"):
        run("denoise", patches, name, f"--noise {15 * 257} -o clean-{name}")
    warned = run("denoise", patches, f"all.png --noise {15 * 257} -o clean.jpg").stderr

    for name in ("grey", "colour"):
        wanted = np.dstack([read_picture(f"{name}.png"), alpha])
        assert (read_picture(f"{name}-alpha.png") == wanted).all()
    np.testing.assert_allclose(
        read_picture("clean-deep.png") / 257, read_picture("grey.png"), atol=0.51
    )
    assert contents("clean-all.png")[:26] == contents("all.png")[:26]
    np.testing.assert_allclose(read_picture("clean-all.png"), wanted.astype(float), atol=1)
    assert error(read_picture("clean.jpg"), read_picture("colour.png")) < 3
    assert "no transparency" in warned


def test_holes_are_filled_and_nothing_else_changes(patches):
    truth = scene(9, 50, 60, True)
    holes = np.zeros((50, 60), bool)
    holes[:, 20:23] = holes[30:32] = holes[:4, :4] = True
    damaged = np.where(holes[..., None], np.uint8(0), truth)
    write_picture("damaged.png", damaged)
    write_picture("mask.png", holes)
    write_picture("cut.png", np.dstack([damaged, np.where(holes, 0, 200).astype(np.uint8)]))

    found = results("impute", patches, "damaged.png --mask mask.png -o filled.png")
    run("impute", patches, "cut.png -o whole.png")
    filled = read_picture("filled.png")

    assert found["filled"] == holes.sum()
    assert (filled[~holes] == truth[~holes]).all()
    assert error(filled[holes], truth[holes]) < 0.25 * truth[holes].std()
    assert (read_picture("whole.png") == np.dstack([filled, np.where(holes, 255, 200)])).all()
    assert "no hole" in run("impute", patches, "damaged.png -o same.png").stderr


def test_the_report_has_the_likelihood_and_samples(patches, folder):
    found = results("report", patches, folder, "-o page.html")
    page = Path("page.html").read_text()

    assert found["log_likelihood"] > found["gaussian_log_likelihood"] + 10
    assert f"<strong>{found['log_likelihood']:.1f}</strong> nats a patch" in page
    assert "Patches that the model drew" in page
    assert results("info", patches)["training"]["trusted"]


@pytest.mark.parametrize(
    ("words", "status", "remedy"),
    [
        ("denoise M a.png -o out.png", USAGE, "such as --noise 25"),
        ("denoise M a.png --noise 300 -o out.png", USAGE, "more than white"),
        ("denoise M two --noise 5 -o out.png", 1, "one picture at a time"),
        ("denoise M nan.npy --noise 0.1 -o out.npy", 1, "impute first"),
        ("denoise M flat.npy --noise 0.1 -o out.npy", 1, "--shape"),
        ("impute M a.png --mask two/b.png -o out.png", 1, "it is 3x3, and a.png is 10x12"),
        ("impute M a.png --mask two/a.png -o out.png", 1, "every pixel is a hole"),
        ("impute M a.png --mask two/a.png --force -o two/a.png", USAGE, "the file of --mask"),
        ("transform M a.png -o out.npy", USAGE, "use denoise, impute"),
        ("finetune M two -o out", USAGE, "cannot be fine-tuned"),
        ("sample M --temperature 2 -o out.npy", USAGE, "draws them exactly"),
        ("train a.png --patch 11 -o out", 1, "a smaller --patch"),
        ("train a.png --patch 4 --l2 1 -o out", USAGE, "learnt by EM"),
    ],
)
def test_what_cannot_be_done_is_refused_with_a_remedy(patches, words, status, remedy):
    for name in ("a.png", "two/a.png"):
        write_picture(name, scene(0, 10, 12))
    write_picture("two/b.png", scene(0, 3, 3))
    np.save("nan.npy", np.full((1, 8, 8), np.nan))
    np.save("flat.npy", np.zeros((8, 8)))
    Path("M").symlink_to(patches)

    assert remedy in refusal(words, status=status)
