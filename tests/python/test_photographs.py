"""PatchModel, and folders of pictures."""

import pickle

import numpy as np
import pytest
from harness import contents, run
from photos import error, read_picture, scene, with_noise, write_picture

import gibbsite

PICTURES = [scene(1, 90, 60), scene(2, 50, 70, True)]
SMALL = {"patch": 5, "hidden": 8, "threads": 1}


@pytest.fixture(scope="module")
def patches():
    return gibbsite.PatchModel(**SMALL).fit(PICTURES)


def test_a_list_a_folder_and_the_command_give_one_model(patches):
    for number, picture in enumerate(PICTURES):
        write_picture(f"in/{number}.png", picture)
    run("train in --patch 5 --hidden 8 -o theirs")
    patches.save("list")
    gibbsite.PatchModel(**SMALL).fit("in").save("folder")
    loaded = pickle.loads(pickle.dumps(gibbsite.load("theirs")))

    assert contents("list") == contents("folder") == contents("theirs")
    assert loaded.score("in") == patches.score(PICTURES)
    assert loaded.sample(3).shape == (3, 5, 5)
    assert not hasattr(loaded, "components_")


def test_an_array_is_its_pictures_in_any_scale(patches):
    stack = np.array([scene(seed, 20, 30) for seed in range(3)])
    each = [patches.score(picture) for picture in stack]

    for pictures in (stack, stack / 255, stack.astype(float), stack.astype(np.uint16) * 257):
        np.testing.assert_allclose(patches.score_samples(pictures), each, atol=1e-2)


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(
    ("dtype", "scale"), [("u1", 1), (">u2", 257), ("f4", 1 / 255), ("f8", 1 / 255), ("f8", 1)]
)
def test_denoising_keeps_shape_and_type_and_agrees_with_a_file(patches, colour, dtype, scale):
    noisy = with_noise(scene(9, 24, 31, colour), 15)
    write_picture("noisy.png", noisy)
    given = np.asfortranarray((noisy.astype(float) * scale).astype(dtype))
    clean = patches.denoise(given, noise=15 * scale)
    from_file = patches.denoise("noisy.png", noise=15, output="clean.png")

    assert (clean.shape, clean.dtype) == (given.shape, given.dtype)
    np.testing.assert_allclose(clean / scale, read_picture("clean.png"), atol=0.51)
    np.testing.assert_allclose(from_file * 255, read_picture("clean.png"), atol=1e-3)


def test_a_mask_nan_and_transparency_mark_the_same_holes(patches):
    truth = scene(9, 30, 30, True) / 255
    holes = np.eye(30, dtype=bool) | np.eye(30, k=1, dtype=bool)
    filled = patches.impute(truth * ~holes[..., None], mask=holes)

    assert (filled[~holes] == truth[~holes]).all()
    assert error(filled[holes], truth[holes]) < 0.25 * truth[holes].std()
    assert (patches.impute(np.where(holes[..., None], np.nan, truth)) == filled).all()
    assert (
        patches.impute(np.dstack([truth * ~holes[..., None], ~holes]))
        == np.dstack([filled, np.ones((30, 30))])
    ).all()


def test_mistakes_name_their_remedy(patches):
    with pytest.raises(ValueError, match="noise=25"):
        patches.denoise(PICTURES[0])
    with pytest.raises(ValueError, match="give height x width"):
        patches.denoise(np.zeros((2, 9, 9)), noise=0.1)
    with pytest.raises(ValueError, match="mask of the picture's size"):
        patches.impute(PICTURES[0], mask=np.ones((3, 3)))


def test_a_folder_is_read_as_rows_and_is_not_written_over():
    pictures = np.array([scene(seed, 4, 5) for seed in range(2)])
    for number, picture in enumerate(pictures):
        write_picture(f"in/{number}.png", picture)

    np.testing.assert_allclose(gibbsite.read("in") * 255, pictures.reshape(2, -1), atol=1e-4)
    with pytest.raises(ValueError, match="input's pictures"):
        gibbsite.write("in", "in/0.png", force=True)
