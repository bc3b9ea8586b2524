"""Measure photographs, and group their objects: each picture's apart, or all as one set."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

from lego_sorter.cell.cell import MAX_OBJECTS
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.report.photos import SortedPhoto
from lego_sorter.sorting.descriptions import describe
from lego_sorter.sorting.partition import partition
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.image_file import Picture, read_picture
from lego_sorter.vision.model.descriptor import with_vectors
from lego_sorter.vision.model.network import network
from lego_sorter.vision.photo import measure_photo, working_image
from lego_sorter.vision.segmentation.changes import shared_tables

MAX_PHOTOS, MAX_TOGETHER = 1000, 5000  # photographs and objects in one set


@dataclass(frozen=True)
class MeasuredPhoto:
    file: Path
    objects: tuple[Detection, ...]  # outlines in the file's pixels, sizes in `unit`
    unit: Literal["m", "px"]
    picture: Picture | None = None  # a set is too much to keep the pictures of


def measure_set(
    files: Sequence[Path],
    settings: GroupingSettings,
    together: bool = False,
    empty: Path | None = None,
    mm_per_pixel: float | None = None,
) -> Iterator[MeasuredPhoto | BadInput]:
    """For each file its objects, or why it is refused. Raises BadInput for what concerns all."""
    if together and len(files) > MAX_PHOTOS:
        raise BadInput(f"{len(files)} photographs are over the limit of {MAX_PHOTOS} for one set")
    by_kind = settings.by == "kind"
    given = working_image(read_picture(empty)) if empty else None
    if by_kind:
        network()
    shared = _shared_tables(files) if together and by_kind and not empty else {}
    for file in files:
        try:
            picture = read_picture(file)
            objects = _objects_in(file, picture, given, shared.get(file), by_kind)
        except BadInput as error:
            yield error
            continue
        if mm_per_pixel:
            metres = mm_per_pixel / 1000
            objects = tuple(
                replace(item, length=item.length * metres, width=item.width * metres)
                for item in objects
            )
        yield MeasuredPhoto(
            file, objects, "m" if mm_per_pixel else "px", None if together else picture
        )


def sort_together(
    photos: Sequence[MeasuredPhoto], settings: GroupingSettings, bins: int
) -> list[SortedPhoto]:
    objects = [item for photo in photos for item in photo.objects]
    if len(objects) > MAX_TOGETHER:
        raise BadInput(f"{len(objects)} objects are over the limit of {MAX_TOGETHER} for one set")
    objects = with_vectors(objects) if settings.by == "kind" else objects
    grouping = partition(objects, settings, bins)
    pairs = list(zip(objects, grouping.labels, strict=True))
    groups = [
        describe([item for item, label in pairs if label == index], photos[0].unit)
        for index in sorted(set(grouping.labels))
    ]
    labels = iter(grouping.labels)
    return [
        SortedPhoto(
            photo.file,
            photo.objects,
            photo.unit,
            settings,
            grouping,
            tuple(islice(labels, len(photo.objects))),
            groups,
        )
        for photo in photos
    ]


def _objects_in(
    file: Path, picture: Picture, given: Array | None, shared: Array | None, by_kind: bool
) -> tuple[Detection, ...]:
    objects: tuple[Detection, ...] = ()
    if shared is not None:  # only a guess: in several pictures of one scene, all would be table
        with suppress(BadInput):
            objects = measure_photo(picture, shared, by_kind)
    try:
        objects = objects or measure_photo(picture, given, by_kind)
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from None
    if len(objects) > MAX_OBJECTS:
        raise BadInput(f"{file}: shows {len(objects)} objects, over the limit of {MAX_OBJECTS}")
    return objects


def _shared_tables(files: Sequence[Path]) -> dict[Path, Array | None]:
    images = {}
    for file in files:
        with suppress(BadInput):  # it is refused when its turn comes
            images[file] = working_image(read_picture(file))
    return dict(zip(images, shared_tables(list(images.values())), strict=True)) if images else {}
