import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from lego_sorter.cell.errors import BadInput
from lego_sorter.vision.image_file import BACKDROP, KEPT_SIDE, MAX_MEGAPIXELS, read_picture

TABLE, BRICK = (150, 150, 150), (180, 20, 10)


def picture():
    image = Image.new("RGB", (120, 80), TABLE)
    image.paste(BRICK, (0, 0, 40, 30))
    return image


def encoded(kind):
    noise = np.random.default_rng(0).integers(0, 255, (80, 120, 3), np.uint8)
    Image.fromarray(noise).save(data := io.BytesIO(), kind)
    return data.getvalue()


def claiming(width, height):
    """A PNG whose header states another size."""
    data = encoded("PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("la pièce rouge.JPG", "RGB"),
        ("print.jpeg", "CMYK"),
        ("a.WebP", "RGB"),
        ("a.png", "RGBA"),
        ("a.tif", "CMYK"),
        ("a.gif", "P"),
        ("a.bmp", "RGB"),
    ],
)
def test_formats_and_colour_modes_give_the_same_colours(tmp_path, name, mode):
    picture().convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    image = read_picture(tmp_path / name).image.astype(int)
    assert image[10, 10] == pytest.approx(BRICK, abs=5)
    assert image[60, 100] == pytest.approx(TABLE, abs=5)


@pytest.mark.parametrize(("bits", "dtype"), [(8, np.uint8), (12, np.uint16), (16, np.uint16)])
def test_grey_of_any_depth_is_scaled_and_not_clipped(tmp_path, bits, dtype):
    levels = np.tile([2**bits // 4, 3 * 2**bits // 4], (40, 20)).astype(dtype)
    Image.fromarray(levels).save(tmp_path / "grey.png")
    image = read_picture(tmp_path / "grey.png").image.astype(int)
    assert image[0, :2] == pytest.approx(np.array([[64] * 3, [192] * 3]), abs=1)


def test_what_is_transparent_shows_the_backdrop(tmp_path):
    image = picture().convert("RGBA")
    image.paste((0, 255, 0, 0), (60, 0, 120, 80))
    image.save(tmp_path / "cut-out.png")
    assert tuple(read_picture(tmp_path / "cut-out.png").image[40, 100]) == BACKDROP[:3]


def test_exif_turns_the_picture_as_a_viewer_does(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # a quarter turn clockwise
    picture().save(tmp_path / "phone.jpg", exif=exif)
    image = read_picture(tmp_path / "phone.jpg").image.astype(int)
    assert image.shape == (120, 80, 3)
    assert image[10, 70] == pytest.approx(BRICK, abs=5)


def test_fifty_megapixels_are_read_small_with_their_scale(tmp_path):
    Image.new("L", (8160, 6120), 99).save(tmp_path / "big.jpg")
    read = read_picture(tmp_path / "big.jpg")
    assert read.image.shape == (1200, KEPT_SIDE, 3)
    assert read.scale == pytest.approx(8160 / KEPT_SIDE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(encoded("JPEG")[:3000], "truncated", id="half a JPEG"),
        pytest.param(encoded("PNG")[:3000], "truncated", id="half a PNG"),
        pytest.param(encoded("WEBP")[:3000], "truncated", id="half a WebP"),
        pytest.param(b"\0\0\0\x18ftypheic" + bytes(40), "damaged", id="a broken HEIC"),
        pytest.param(b"shopping list", "not a picture", id="text"),
        pytest.param(b"", "empty", id="empty"),
        pytest.param(claiming(12_000, 11_000), f"{MAX_MEGAPIXELS} megapixels", id="too big"),
        pytest.param(claiming(60_000, 60_000), f"{MAX_MEGAPIXELS} megapixels", id="a bomb"),
        pytest.param(claiming(8, 8), "only 8 × 8", id="too small"),
        pytest.param(None, "No such file", id="missing"),
    ],
)
def test_an_unreadable_file_gets_one_line_with_its_name_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "my table.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(BadInput) as raised:
        read_picture(path)
    name, line = str(raised.value).split(": ", 1)
    assert name == str(path)
    assert cause in line
    assert "\n" not in line


def test_heic_is_read_and_turned_upright():
    image = read_picture(Path(__file__).with_name("turned.heic")).image
    assert image.shape == (96, 64, 3)
    assert image[10, 54] == pytest.approx((180, 10, 10), abs=6)
    assert image[10, 10] == pytest.approx((170, 170, 170), abs=6)


def test_a_colour_profile_is_applied(tmp_path):
    """The profile is sRGB with its red and green primaries swapped."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"?XYZ").replace(b"gXYZ", b"rXYZ").replace(b"?XYZ", b"gXYZ")
    for content, shown in ((swapped, (20, 200, 40)), (b"damaged", (200, 20, 40))):
        Image.new("RGB", (64, 64), (200, 20, 40)).save(tmp_path / "a.png", icc_profile=content)
        assert read_picture(tmp_path / "a.png").image[0, 0] == pytest.approx(shown, abs=3)
