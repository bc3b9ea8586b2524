"""The ChArUco board: its picture, its printable page, and its corners in an image."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from lego_sorter.cell.geometry import Array

# An odd number of rows: OpenCV 4.6 changed the pattern of boards with an even one.
SQUARES = (7, 5)
SQUARE, MARKER, BORDER = 0.024, 0.018, 0.012  # metres
CARD_SIZE = (SQUARES[0] * SQUARE + 2 * BORDER, SQUARES[1] * SQUARE + 2 * BORDER)
PIXELS_PER_METRE = 10_000  # 254 dpi
PAGE_SIZE = (0.279, 0.21)  # fits both A4 and US Letter, on its side
MIN_CORNERS = 12  # of the 24, for a view to count

_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
_OLD_API = not hasattr(cv2.aruco, "CharucoDetector")  # before 4.7, as on Ubuntu 24.04


def board_picture() -> Array:
    """The card, in grey, with its white border."""
    size = [round(side * PIXELS_PER_METRE) for side in CARD_SIZE]
    draw = _board().draw if _OLD_API else _board().generateImage
    return draw(size, marginSize=round(BORDER * PIXELS_PER_METRE))


def write_board(path: Path) -> None:
    """Write the board as a one-page PDF, to be printed at 100%."""
    page = Image.new("L", [round(side * PIXELS_PER_METRE) for side in PAGE_SIZE], 255)
    card = Image.fromarray(board_picture())
    left, top = (page.width - card.width) // 2, (page.height - card.height) // 2
    page.paste(card, (left, top))
    pen = ImageDraw.Draw(page)
    pen.rectangle((left, top, left + card.width, top + card.height), outline=0, width=2)
    note = f"Print at 100%: a square is {SQUARE * 1000:.0f} mm. Glue to stiff card, and cut out."
    pen.text((left, top + card.height + 40), note, font_size=44)
    page.convert("1", dither=Image.Dither.NONE).save(
        path, "PDF", resolution=PIXELS_PER_METRE * 0.0254
    )


def find_corners(image: Array) -> tuple[Array, Array] | None:
    """Detect the board's corners in an RGB image; None if there are fewer than MIN_CORNERS.

    Returns points (n, 3), in metres from the card's middle, and their pixels (n, 2).
    """
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    if _OLD_API:
        markers, ids, _ = cv2.aruco.detectMarkers(grey, _DICTIONARY)
        if ids is not None:
            _, pixels, ids = cv2.aruco.interpolateCornersCharuco(markers, ids, grey, _board())
    else:
        pixels, ids, _, _ = cv2.aruco.CharucoDetector(_board()).detectBoard(grey)
    if ids is None or len(ids) < MIN_CORNERS:
        return None
    # Releases differ by half a pixel in where they put these corners; the image does not.
    converged = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)
    pixels = cv2.cornerSubPix(grey, pixels.reshape(-1, 1, 2), (3, 3), (-1, -1), converged)
    rows, columns = np.divmod(ids.ravel(), SQUARES[0] - 1)
    x = (columns + 1 - SQUARES[0] / 2) * SQUARE
    y = (SQUARES[1] / 2 - rows - 1) * SQUARE
    return np.column_stack([x, y, np.zeros(len(x))]), pixels.reshape(-1, 2).astype(float)


def _board() -> Any:
    if _OLD_API:
        return cv2.aruco.CharucoBoard_create(*SQUARES, SQUARE, MARKER, _DICTIONARY)
    return cv2.aruco.CharucoBoard(SQUARES, SQUARE, MARKER, _DICTIONARY)
