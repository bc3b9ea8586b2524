"""Read a picture file as a viewer shows it, or say in one line why it cannot be read."""

import io
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "HEIF")
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".heic", ".heif")
MAX_MEGAPIXELS = 120  # a phone's 108 fit; decoded, this many take half a gigabyte
MIN_SIDE = 32  # pixels
KEPT_SIDE = 1600  # pixels along the longer side: more than finding uses, and enough to look at
BACKDROP = (200, 200, 200, 255)  # behind what is transparent; white and black both show on it


@dataclass(frozen=True, eq=False)
class Picture:
    image: Array  # RGB, uint8, upright, at most KEPT_SIDE long
    scale: float  # the file's pixels per pixel of `image`


def pictures_in(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder's pictures in its place, by name. Raises BadInput for none."""
    files = []
    for path in paths:
        found = [path]
        if path.is_dir():
            shown = (each for each in path.glob("[!.]*") if each.is_file())
            found = sorted(each for each in shown if each.suffix.lower() in SUFFIXES)
        if not found:
            raise BadInput(f"{path}: holds no pictures; its own folders are not searched")
        files += found
    return files


def read_picture(path: Path) -> Picture:
    register_heif_opener()
    try:
        # Pillow warns of odd metadata, and of sizes that MAX_MEGAPIXELS rules on.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(path, formats=FORMATS) as file:
                return _decode(file)
    except Image.DecompressionBombError:
        cause = f"is over the limit of {MAX_MEGAPIXELS} megapixels; scale it down"
    except UnidentifiedImageError:
        cause = _why_unknown(path)
    except BadInput as error:
        cause = str(error)
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or f"is truncated or damaged ({error})"
    raise BadInput(f"{path}: {cause}")


def _decode(file: Image.Image) -> Picture:
    width, height = file.size
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise Image.DecompressionBombError
    if min(width, height) < MIN_SIDE:
        raise BadInput(f"is only {width} × {height} pixels; each side needs {MIN_SIDE}")
    shrink = min(1.0, KEPT_SIDE / max(width, height))
    file.draft(None, (max(1, int(width * shrink)), max(1, int(height * shrink))))
    profile, image = file.info.get("icc_profile"), _eight_bit(file)
    image.thumbnail((KEPT_SIDE, KEPT_SIDE), Image.Resampling.BOX)
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, BACKDROP)
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    return Picture(np.asarray(_in_srgb(image, profile)), max(width, height) / max(image.size))


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """As in a viewer, a profile that is damaged or for other channels is ignored."""
    image = image if image.mode in ("CMYK", "L") else image.convert("RGB")
    with suppress(ImageCms.PyCMSError):
        if profile:
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
                or image
            )
    return image.convert("RGB")


def _eight_bit(file: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(file, in_place=True)
    if not file.mode.startswith(("I", "F")):
        return file
    # Pillow clips deep grey instead of scaling it, and sensors fill 10, 12 or 16 of the bits.
    levels = np.nan_to_num(np.asarray(file, np.float32), copy=False).clip(0)
    white = 2 ** np.ceil(np.log2(levels.max(initial=1)))
    return Image.fromarray((levels * (255 / white)).astype(np.uint8))


def _why_unknown(path: Path) -> str:
    if not path.stat().st_size:
        return "is empty"
    return f"is not a picture, or its start is damaged; the formats are {', '.join(FORMATS)}"
