"""Cut the orthophoto into one patch for each cluster of objects, and fit footprints in each."""

from collections.abc import Iterator

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.fitting.dark_outlines import with_dark_outlines
from lego_sorter.vision.fitting.footprints import Footprint, union_mask
from lego_sorter.vision.fitting.high_contrast import footprints_in
from lego_sorter.vision.fitting.low_contrast import faint_footprints
from lego_sorter.vision.fitting.residuals import with_residuals
from lego_sorter.vision.fitting.rims import rim_footprints
from lego_sorter.vision.fitting.second_colours import with_second_colours
from lego_sorter.vision.heights import HeightSensor
from lego_sorter.vision.masks import COARSE, coarse, fine
from lego_sorter.vision.segmentation.patch import Patch
from lego_sorter.vision.segmentation.perspective import Perspective
from lego_sorter.vision.segmentation.seeds import Seeds

JOINED = 3  # coarse pixels: seeds up to twice this apart are of one cluster
MARGIN = 10  # coarse pixels around it, for side faces and for a top that shows only in part
FRINGE = 2  # pixels of blur around a silhouette
SMALLEST = 14  # coarse pixels in a cluster: a quarter of a 1x1


def footprints_of(
    image: Array,
    seeds: Seeds,
    vetoed: Array,
    search_mask: Array,
    perspective: Perspective,
    pitch: float,
    heights: HeightSensor | None,
) -> Iterator[tuple[Patch, Footprint]]:
    """Each footprint within the search mask, with the patch in whose pixels it is given.

    The mask `vetoed` is no bare table, whatever its colour.
    """
    salient, studded = seeds.salient & search_mask, seeds.studded & search_mask
    vetoed, differs = vetoed & search_mask, seeds.differs & search_mask
    covered = fine(seeds.background.bare == 0)
    clusters = masks.closed(coarse(salient | studded | vetoed | differs), JOINED)
    for small, cluster in masks.components(clusters, SMALLEST, MARGIN):
        rows, columns = (slice(each.start * COARSE, each.stop * COARSE) for each in small)
        window, own = (rows, columns), fine(cluster)
        nadir = perspective.nadir - (columns.start, rows.start)
        patch = Patch(
            window=window,
            image=image[window].astype(np.float32),
            table=cv2.resize(seeds.background.colour[small], None, fx=COARSE, fy=COARSE),
            salient=own & salient[window],
            studded=own & studded[window],
            vetoed=own & vetoed[window],
            marks=seeds.marks[window],
            differs=own & differs[window],
            covered=covered[window],
            perspective=Perspective(nadir, perspective.spread, perspective.height),
            pitch=pitch,
            heights=heights,
            uneven=not seeds.even[window][own].all(),
        )
        rims = rim_footprints(patch)
        rest = patch.without(masks.dilated(union_mask(rims, patch), FRINGE)) if rims else patch
        found = with_residuals(rest, footprints_in(rest))
        found += faint_footprints(patch, rims + found)
        for footprint in with_second_colours(patch, with_dark_outlines(patch, found, rims)):
            yield patch, footprint
