"""A model of patches with its defaults, on scikit-image's photographs that it has not seen."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from skimage import data, io
from skimage.restoration import denoise_nl_means, inpaint_biharmonic

import common
from common import Array, Gibbsite, Row, verdict

# The defaults were chosen with these for training, on crops of immunohistochemistry, of the other
# view of the motorcycle, and of scikit-learn's two photographs.
TRAINING = ["astronaut", "stereo_motorcycle", "rocket", "brick", "gravel"]
GREY, COLOUR = ["camera", "coins", "moon", "grass"], ["coffee", "chelsea"]
NOISES = [10, 25, 50]
WHITE = 255
LEAD, SECONDS = 1.0, 10


def photograph(name: str) -> Array:
    found = getattr(data, name)()
    return np.asarray(found[0] if isinstance(found, tuple) else found)


def psnr(picture: Array, truth: Array) -> float:
    return float(10 * np.log10(WHITE**2 / np.mean((picture.clip(0, WHITE) - truth) ** 2)))


def best_non_local_means(noisy: Array, truth: Array, noise: float) -> float:
    """Climbs through its three settings, knowing the truth, until no one step is better."""

    @cache
    def reached(radius: int, reach: int, strength: int) -> float:
        if min(radius, reach, strength) < 1:
            return -np.inf
        settings = (2 * radius + 1, 2 * reach + 1, strength / 10 * noise)
        axis = -1 if noisy.ndim == 3 else None
        return psnr(denoise_nl_means(noisy, *settings, sigma=noise, channel_axis=axis), truth)

    steps = np.vstack([np.zeros(3, int), np.eye(3, dtype=int), -np.eye(3, dtype=int)])
    best, last = (2, 2, 6), (0, 0, 0)
    while best != last:
        best, last = max(map(tuple, (best + steps).tolist()), key=lambda at: reached(*at)), best
    return reached(*best)


def mend(gibbsite: Gibbsite, job: str, picture: Array, *flags: object) -> Array:
    given, output = gibbsite.save("given", picture[None]), gibbsite.scratch / "mended.npy"
    gibbsite.run(job, gibbsite.scratch / "model", given, "-o", output, *flags)
    return np.asarray(np.load(output).reshape(picture.shape))


def denoising(gibbsite: Gibbsite) -> Iterator[Row]:
    for noise in NOISES:
        for kind, names in (("grey", GREY), ("colour", COLOUR)):
            figures = []
            for name in names:
                truth = photograph(name).astype(float)
                noisy = truth + noise * np.random.default_rng(0).normal(size=truth.shape)
                ours = psnr(mend(gibbsite, "denoise", noisy, "--noise", noise), truth)
                figures.append((ours, best_non_local_means(noisy, truth, noise)))
                yield [f"noise {noise}, {name}", *(f"{each:.2f}" for each in figures[-1]), ""]
            ours, theirs = np.mean(figures, axis=0)
            target = verdict(f"{LEAD} dB ahead", ours >= theirs + LEAD) if noise == 25 else ""
            yield [f"noise {noise}, mean of {kind}", f"{ours:.2f}", f"{theirs:.2f}", target]


def inpainting(gibbsite: Gibbsite) -> Iterator[Row]:
    """Scratches of three pixels, every 40 down and across. Only the holes are measured."""
    figures = []
    for name in GREY + COLOUR:
        truth = photograph(name).astype(float)
        y, x = np.indices(truth.shape[:2])
        holes = np.asarray(((y + 20) % 40 < 3) | ((x + 20) % 40 < 3))
        damaged = truth.copy()
        damaged[holes] = 0
        ours = mend(gibbsite, "impute", damaged, "--mask", gibbsite.save("mask", holes))
        theirs = inpaint_biharmonic(damaged, holes, channel_axis=-1 if truth.ndim == 3 else None)
        figures.append([psnr(each[holes], truth[holes]) for each in (ours, theirs)])
    yield ["scratches, mean of all", *(f"{each:.2f}" for each in np.mean(figures, axis=0)), ""]


def speed(gibbsite: Gibbsite) -> Iterator[Row]:
    noisy, clean = gibbsite.scratch / "noisy.png", gibbsite.scratch / "clean.png"
    for kind, name in (("grey", "camera"), ("colour", "astronaut")):
        truth = photograph(name)
        tones = truth + 25 * np.random.default_rng(0).normal(size=truth.shape)
        io.imsave(noisy, np.rint(tones).clip(0, WHITE).astype(np.uint8))
        seconds = gibbsite.run(
            "denoise", gibbsite.scratch / "model", noisy, "--noise", 25, "-o", clean
        )
        target = verdict(f"{SECONDS} s", seconds <= SECONDS)
        yield [f"a {kind} PNG of 512 x 512", f"{seconds:.1f} s", "", target]


PARTS: dict[str, Callable[[Gibbsite], Iterator[Row]]] = {
    "speed": speed,
    "denoising": denoising,
    "inpainting": inpainting,
}


def rows(gibbsite: Gibbsite, options: argparse.Namespace) -> Iterator[Row]:
    folder = gibbsite.scratch / "clean"
    folder.mkdir()
    for name in TRAINING:
        io.imsave(folder / f"{name}.png", photograph(name))
    flags = ["--patch", 8, *options.train_flags]
    seconds = gibbsite.run("train", folder, "-o", gibbsite.scratch / "model", *flags)

    yield ["training", f"{seconds:.0f} s", "", ""]
    for name in options.only or PARTS:
        yield from PARTS[name](gibbsite)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gibbsite", default="build/gibbsite", metavar="PATH")
    parser.add_argument("--only", action="append", choices=list(PARTS))
    common.add_train_flags(parser)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="gibbsite-bench-") as scratch:
        gibbsite = Gibbsite(options.gibbsite, Path(scratch))
        common.print_setting(gibbsite, ["scikit-image"], common.train_flags_note(options))
        common.print_table(
            ["Task", "gibbsite, dB", "scikit-image, dB", "Target"], rows(gibbsite, options)
        )


if __name__ == "__main__":
    main()
