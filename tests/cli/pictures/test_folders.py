"""JPEG files, and folders of pictures as data and as labels."""

from pathlib import Path

import numpy as np
import pytest
from harness import USAGE, contents, refusal, results, run
from networks import read_table
from photos import error, read_picture, scene, write_picture
from PIL import Image, ImageOps

ORIENTATION = 0x112


def rows_of(*words):
    run("convert", *words, "--force -o rows.npy")
    rows = np.load("rows.npy")
    return rows.reshape(len(rows), -1)


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_has_the_pixels_that_pillow_finds(colour, progressive):
    write_picture("a.jpg", scene(0, 21, 34, colour), progressive=progressive)

    np.testing.assert_allclose(rows_of("a.jpg")[0], read_picture("a.jpg").ravel(), atol=2)


@pytest.mark.parametrize("orientation", range(1, 10))
def test_a_jpeg_is_read_upright(orientation):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[ORIENTATION] = orientation
    write_picture("a.jpg", scene(0, 16, 24, True), exif=exif)
    with Image.open("a.jpg") as image:
        upright = np.array(ImageOps.exif_transpose(image))

    np.testing.assert_allclose(rows_of("a.jpg")[0], upright.ravel(), atol=2)
    assert results("info a.jpg")["picture"] == "{}x{}x3".format(*upright.shape)


def test_a_jpeg_that_is_cut_or_corrupt_or_of_inks_is_refused():
    write_picture("a.jpg", scene(0, 40, 40, True))
    whole = contents("a.jpg")
    Image.new("CMYK", (8, 8)).save("inks.jpg")

    for broken in (whole[:3], whole[:200], whole[:-90], whole[:-120] + whole[-2:]):
        Path("bad.jpg").write_bytes(broken)
        assert "bad.jpg: the JPEG is damaged" in refusal("info bad.jpg")
    assert "save it as RGB or grey" in refusal("info inks.jpg")


def test_a_folder_gives_its_pictures_in_order_and_passes_over_the_rest():
    names = ["A.PNG", "b/1.png", "b/deep/2.png", "c.JPEG"]
    for seed, name in enumerate(names):
        write_picture(f"in/{name}", scene(seed, 6, 9, colour=seed == 1))
    for name in (".DS_Store", "b/._1.png", "notes.txt", "b/Thumbs.db"):
        Path("in", name).write_text("no picture")
    write_picture("in/.cache/0.png", scene(0, 3, 3))
    Path("in/b/loop").symlink_to("..")
    wanted = [np.broadcast_to(np.atleast_3d(read_picture(f"in/{n}")), (6, 9, 3)) for n in names]

    np.testing.assert_allclose(rows_of("in/"), np.reshape(wanted, (4, -1)), atol=1)
    assert run("info in").stderr.count("passed over 2 files") == 1


def test_eight_bits_beside_sixteen_are_widened():
    write_picture("in/a.png", np.array([[0, 255, 1]], np.uint8))
    write_picture("in/b.png", np.array([[0, 65535, 1]], np.uint16))

    assert rows_of("in").tolist() == [[0, 65535, 257], [0, 65535, 1]]


def test_other_sizes_need_a_shape_and_are_then_averaged_by_area():
    pictures = [scene(0, 10, 9), scene(1, 3, 4)]
    write_picture("in/a.png", pictures[0])
    write_picture("in/b.png", pictures[1])

    said = refusal("info in")
    assert all(part in said for part in ("in/a.png is 10x9", "in/b.png: it is 3x4", "--shape"))
    for row, picture in zip(rows_of("in --shape 4x6"), pictures, strict=True):
        height, width = picture.shape
        means = np.kron(picture, np.ones((4, 6))).reshape(4, height, 6, width).mean(axis=(1, 3))
        np.testing.assert_allclose(row, means.ravel(), atol=0.501)
    assert (rows_of("in/a.png --shape 4x6") == rows_of("in --shape 4x6")[0]).all()


def test_a_trained_model_gives_a_folder_its_size():
    for seed in range(3):
        write_picture(f"in/{seed}.png", scene(seed, 8 + seed, 9))
    run("train in --shape 4x6 --hidden 3 --epochs 1 -o model")
    run("transform model in -o plain.npy")
    run("transform model in --shape 4x6 -o shaped.npy")

    assert contents("plain.npy") == contents("shaped.npy")
    assert "--shape 4x6" in refusal("transform model in/0.png -o one.npy")


def test_a_bad_folder_is_refused_by_its_file():
    Path("in").mkdir()
    assert "no .png, .jpg or .jpeg file" in refusal("info in")

    write_picture("in/a.png", scene(0, 4, 4))
    assert "no picture is in a subfolder" in refusal("train in --labels in -o m")

    Path("in/b.jpg").write_text("<html>")
    assert "in/b.jpg: is neither PNG nor JPEG" in refusal("info in")


@pytest.mark.parametrize("classes", [("ankle boot", "label"), ("0", "10")])
def test_subfolders_are_the_classes(classes):
    for number in range(24):
        picture = scene(number, 6, 6, colour=number == 0) // 4
        picture[:, 3 * (number % 2) :][:, :3] += 190
        write_picture(
            f"{'in' if number < 20 else 'new'}/{classes[number % 2]}/{number}.png", picture
        )

    run("train in --hidden 8 --epochs 50 -o rbm")
    run("finetune rbm in --valid new --epochs 200 -o net")
    run("finetune rbm in --valid new --labels in --valid-labels new --epochs 200 -o same")
    run("predict net new -o guesses.csv")
    files, guesses = read_table("guesses.csv").values()

    assert contents("net") == contents("same")
    assert results("eval net new")["accuracy"] == 1
    assert [str(guess) for guess in guesses] == [classes[0]] * 2 + [classes[1]] * 2
    assert files[0] == f"{classes[0]}/20.png"


def test_no_output_replaces_a_picture_of_the_folder():
    write_picture("in/cat/a.png", scene(0, 4, 4))
    write_picture("in/dog/b.png", scene(1, 4, 4))
    run("train in --hidden 2 --epochs 1 -o m")

    for words in ("convert in", "train in", "score m in", "denoise m in --noise 0.1"):
        assert "input's pictures" in refusal(words, "--force -o in/dog/b.png", status=USAGE)


def test_a_table_is_drawn_as_jpeg_as_it_is_as_png():
    run("convert builtin:bars-and-stripes -o grid.png")
    run("convert builtin:bars-and-stripes -o grid.jpg")

    assert error(read_picture("grid.jpg"), read_picture("grid.png")) < 2
