"""Read a picture file as a viewer shows it, or say in one line why it cannot be read."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF")
MAX_MEGAPIXELS = 120  # a phone's 108 fit; decoded, this many take half a gigabyte
MIN_SIDE = 32  # pixels
KEPT_SIDE = 1600  # pixels along the longer side: more than finding uses, and enough to look at
BACKDROP = (200, 200, 200, 255)  # behind what is transparent; white and black both show on it
HEIF_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")


@dataclass(frozen=True, eq=False)
class Picture:
    image: Array  # RGB, uint8, upright, at most KEPT_SIDE long
    scale: float  # the file's pixels per pixel of `image`


def read_picture(path: Path) -> Picture:
    try:
        # Pillow warns of odd metadata, and of sizes that MAX_MEGAPIXELS rules on.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as file:
            return _decode(file)
    except Image.DecompressionBombError:
        cause = f"is over the limit of {MAX_MEGAPIXELS} megapixels; scale it down"
    except UnidentifiedImageError:
        cause = _why_unknown(path)
    except BadInput as error:
        cause = str(error)
    except (OSError, SyntaxError, ValueError, EOFError) as error:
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
    image = _eight_bit(file)
    image.thumbnail((KEPT_SIDE, KEPT_SIDE), Image.Resampling.BOX)
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, BACKDROP)
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    return Picture(np.asarray(image.convert("RGB")), max(width, height) / max(image.size))


def _eight_bit(file: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(file, in_place=True)
    if not file.mode.startswith(("I", "F")):
        return file
    # Pillow clips deep grey instead of scaling it, and sensors fill 10, 12 or 16 of the bits.
    levels = np.nan_to_num(np.asarray(file, np.float32), copy=False).clip(0)
    white = 2 ** np.ceil(np.log2(max(levels.max(), 1)))
    return Image.fromarray((levels * (255 / white)).astype(np.uint8))


def _why_unknown(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(12)
    if not start:
        return "is empty"
    if start[4:].startswith(HEIF_BRANDS):
        return "is HEIC, which cannot be read; export it as JPEG"
    return f"is not a picture, or its start is damaged; the formats are {', '.join(FORMATS)}"
