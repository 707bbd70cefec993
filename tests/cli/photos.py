"""Made-up photographs, and their files as Pillow reads and writes them."""

from pathlib import Path

import numpy as np
from PIL import Image


def scene(seed, height, width, colour=False):
    """Discs of even tones on a gentle slope, as bytes."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    picture = np.dstack([90 + 40 * y / height + 30 * x / width] * 3)
    for _ in range(2 + height * width // 300):
        distance = np.hypot(y - random.uniform(0, height), x - random.uniform(0, width))
        cover = np.clip(random.uniform(5, 16) - distance, 0, 1)[..., None]
        picture += cover * (random.uniform(60, 195) + random.uniform(-25, 25, 3) - picture)
    return np.rint(picture if colour else picture.mean(axis=2)).astype(np.uint8)


def with_noise(picture, deviation):
    noisy = picture + deviation * np.random.default_rng(0).normal(size=picture.shape)
    return np.rint(noisy).clip(0, np.iinfo(picture.dtype).max).astype(picture.dtype)


def write_picture(name, picture, **how):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(name, **how)


def read_picture(name):
    with Image.open(name) as image:
        return np.array(image)


def error(picture, truth):
    """The root of the mean square."""
    return np.sqrt(np.mean((picture.astype(float) - truth) ** 2))
