import numpy as np
import pytest
import rasterio
from PIL import Image

from dendril.errors import DendrilError
from dendril.io.image_files import image_files
from dendril.io.images import read_images

GREY = np.random.default_rng(0).integers(256, size=(6, 9), dtype=np.uint8)


def saved(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def test_every_form_of_one_picture_reads_the_same(tmp_path):
    image, deep = Image.fromarray(GREY), Image.fromarray(GREY.astype(np.uint16) * 257)
    turned = Image.Exif()
    turned[0x0112] = 6
    files = [
        *(saved(tmp_path / f"{mode}.png", image.convert(mode)) for mode in ("RGB", "P", "LA", "L")),
        *(saved(tmp_path / f"deep.{suffix}", deep) for suffix in ("png", "tif", "pgm")),
        saved(tmp_path / "turned.png", image.rotate(90, expand=True), exif=turned),
    ]
    values, conversions = read_images(files)
    np.testing.assert_array_equal(values, [GREY] * 8)
    assert conversions == [
        "2 of 8 images converted from 8-bit colour to 8-bit grey",
        "3 of 8 images converted from 16-bit grey to 8-bit grey",
    ]
    assert read_images(files[4:7]).values.max() == 257 * int(GREY.max())


def test_a_shape_drawn_in_transparency_survives(tmp_path):
    icon = Image.fromarray(np.dstack([0 * GREY, GREY]))
    values, conversions = read_images([saved(tmp_path / "icon.png", icon)])
    np.testing.assert_array_equal(values[0], 255 - GREY)
    assert "laid on white" in conversions[0]


def test_folders_give_their_visible_images_in_order(tmp_path):
    for name in "b/1.PNG", "a.png", ".cache/x.png", "._a.png":
        saved(tmp_path / name, Image.fromarray(GREY))
    (tmp_path / "notes.txt").touch()
    files, others = image_files([tmp_path])
    assert (files, others) == ([tmp_path / "a.png", tmp_path / "b/1.PNG"], [tmp_path / "notes.txt"])


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    saved(tmp_path / "elsewhere/1.png", Image.fromarray(GREY))
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/ann.png").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "photos/again").symlink_to(tmp_path / "photos")
    assert image_files([tmp_path / "photos"]) == ([tmp_path / "photos/ann.png/1.png"], [])


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_every_orientation_is_turned_upright_once(tmp_path, suffix, dtype):
    upright = GREY.astype(np.uint8 if suffix == "webp" else dtype)
    # What a file stores for each value of the tag, from the EXIF standard
    stored = upright, upright[:, ::-1], upright[::-1, ::-1], upright[::-1]
    for tag, pixels in enumerate([*stored, *(each.T for each in stored)], 1):
        (exif := Image.Exif())[0x0112] = tag
        path = saved(tmp_path / f"a.{suffix}", Image.fromarray(pixels), exif=exif, lossless=True)
        np.testing.assert_array_equal(np.atleast_3d(read_images([path]).values[0])[..., 0], upright)


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (np.array([0, 65535, 5], "u2"), {"photometric": "miniswhite"}, [65535, 0, 65530]),
        (np.array([0, 255, 5], "u1"), {"photometric": "miniswhite"}, [255, 0, 250]),
        (np.array([0, 4095, 819], "u2"), {"nbits": 12}, [0, 65535, 13107]),
        (np.array([0, 65535, 5], "u2"), {"endianness": "big"}, [0, 65535, 5]),
        (np.array([0, 3 << 30, 5], "u4"), {}, [0, 3 << 30, 5]),
        *((np.array([0, -100, 5], dtype), {}, [0, -100, 5]) for dtype in ("i1", "i2", "i4", "f4")),
    ],
)
def test_tiff_values_mean_what_their_tags_say(tmp_path, stored, options, expected):
    with rasterio.open(
        tmp_path / "a.tif", "w", "GTiff", 3, 1, 1, dtype=stored.dtype, **options
    ) as file:
        file.write(stored[None, None])
    assert read_images([tmp_path / "a.tif"]).values.ravel().tolist() == expected


def test_16_bits_keep_their_transparency_and_round_when_resized(tmp_path):
    image = Image.fromarray(np.array([[7, 7, 1000, 1001]], np.uint16))
    path = saved(tmp_path / "a.png", image, transparency=7)
    assert read_images([path]).values.ravel().tolist() == [65535, 65535, 1000, 1001]
    path = saved(tmp_path / "a.png", Image.fromarray(np.array([[1, 1, 0]], np.uint16)))
    assert read_images([path], (1, 1)).values.item() == 1


def test_refusals(tmp_path):
    good = saved(tmp_path / "good.png", Image.fromarray(GREY))
    (tmp_path / "cut.png").write_bytes(good.read_bytes()[:70])
    (tmp_path / "huge.pgm").write_bytes(b"P5 10000 10000 255 ")
    saved(tmp_path / "real.tif", Image.fromarray(GREY.astype(np.float32)))
    saved(tmp_path / "tall.png", Image.fromarray(GREY.T))
    for name, message in [
        ("cut.png", "not a readable image"),
        ("huge.pgm", "80,000,000 pixels"),
        ("real.tif", "no known scale"),
        ("tall.png", "is 6x9, but .* is 9x6; add --size 9x6"),
    ]:
        with pytest.raises(DendrilError, match=f"{name}.*{message}"):
            read_images([good, tmp_path / name])
