"""Two views in one orthophoto's pixels, brought to agree on the bare table."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from typing_extensions import Self

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.camera.orthophoto import Orthophoto
from lego_sorter.vision.camera.plane import TablePlane
from lego_sorter.vision.height.registration import REACH, register

BLUR = 0.8  # pixels: quiets noise, and still parts a brick's top edge from its base
QUIETEST = 0.5  # levels a pixel: the gradient that rounding and resampling leave


@dataclass(frozen=True, eq=False)
class StereoPair:
    main: Array  # RGB uint8
    side: Array  # likewise, at the main view's exposure
    direction: Array  # the unit vector along which a raised thing moves, from main to side
    shared: Array  # a mask of what both show
    table: Array  # a mask of what is thought bare
    registered: bool  # on the table's texture, and not by the poses alone
    channels: Array  # 3 × 3: RGB to the table's own colour and two hues, in gradients of noise

    @classmethod
    def of(
        cls, orthophoto: Orthophoto, side: TablePlane, direction: Array, foreground: Array
    ) -> Self:
        """Align `side` with the orthophoto, on what `foreground` leaves of the table."""
        main, other = orthophoto.image, orthophoto.rectified(side)
        in_view = orthophoto.to_pixels(side.field_of_view()).clip(-3e4, 3e4)
        shared = masks.eroded(masks.rasterised(main.shape, in_view), REACH)
        shared &= masks.eroded(orthophoto.search_mask, 2)
        table = shared & ~masks.dilated(foreground, 5)
        homography = register(main, other, table)
        if homography is not None:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            size = main.shape[1::-1]
            other = cv2.warpPerspective(other, homography, size, None, flags, cv2.BORDER_REPLICATE)

        colour = np.ones(3)
        if table[::8, ::8].any():
            ours, theirs = (each[::8, ::8][table[::8, ::8]] + 0.5 for each in (main, other))
            colour = np.median(ours, axis=0)
            gains = np.median(ours / theirs, axis=0)
            other = cv2.transform(other, np.diag(gains))
            # What is burnt out in the side view must be as blank in the main one.
            main = cv2.min(main, (*np.minimum(255 * gains, 255).tolist(), 0))
        channels = np.linalg.svd(colour[None])[2]
        pair = cls(main, other, direction, shared, table, homography is not None, channels)
        return replace(pair, channels=channels / pair._noise())

    def gradients(self, image: Array) -> Array:
        """Of a part of either view: the three `channels`' slopes along x, then along y."""
        levels = cv2.transform(image.astype(np.float32), self.channels)
        smooth = cv2.GaussianBlur(levels, (5, 5), BLUR)
        slopes = [cv2.Sobel(smooth, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]
        return np.concatenate(slopes, axis=2)

    def _noise(self) -> float:
        """The typical gradient that the views do not share, from bands across the table."""
        bands = np.arange(len(self.main)) % 128 < 12
        difference = self.gradients(np.subtract(self.main[bands], self.side[bands], dtype=float))
        slopes = np.linalg.norm(difference[::2, ::2][self.table[bands][::2, ::2]], axis=1)
        return max(float(np.median(slopes)) / np.sqrt(2) if len(slopes) else 0.0, QUIETEST)
