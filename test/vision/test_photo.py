import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from lego_sorter.vision.image_file import Picture, read_picture
from lego_sorter.vision.photo import measure_photo

PHOTOS = Path(__file__).resolve().parents[2].parent / "shared" / "photos"
TABLE, RED, BLUE = (190, 180, 160), (180, 20, 10), (30, 90, 170)


def drawn(*shapes, table=TABLE):
    """A noisy, unevenly lit table with turned rectangles (colour, centre, size, degrees) on it."""
    image = np.full((480, 640, 3), table, np.uint8)
    for colour, *box in shapes:
        cv2.fillConvexPoly(image, np.int32(np.rint(cv2.boxPoints(tuple(box)))), colour)
    lit = cv2.GaussianBlur(image, (0, 0), 0.7) * np.linspace(0.7, 1.1, 640)[:, None]
    noise = np.random.default_rng(0).normal(0, 3, lit.shape)
    return np.uint8((lit + noise).clip(0, 255))


def measured(*shapes, **options):
    return measure_photo(Picture(drawn(*shapes, **options), 1.0))


def hits(objects, points):
    """How many objects hold exactly one labelled point, each point counted once."""
    held = [
        [i for i, (x, y, _) in enumerate(points) if cv2.pointPolygonTest(outline, (x, y), 0) >= 0]
        for outline in (np.float32(item.outline) for item in objects)
    ]
    return len({each[0] for each in held if len(each) == 1})


@pytest.fixture(scope="module")
def real():
    """For each labelled photograph: its labels, and the counts of objects found and of hits."""
    if not PHOTOS.is_dir():
        pytest.skip(f"the labelled photographs are not in {PHOTOS}")
    photos = json.loads((PHOTOS / "truth.json").read_text())
    found = [measure_photo(read_picture(PHOTOS / photo["file"])) for photo in photos]
    return [(p, len(f), hits(f, p["points"])) for p, f in zip(photos, found, strict=True)]


def test_every_easy_photograph_is_entirely_right(real):
    easy = [row for row in real if row[0]["difficulty"] == "easy"]
    assert easy
    assert [p["file"] for p, found, hit in easy if not found == hit == len(p["points"])] == []


def test_finding_f1_over_all_the_photographs_is_at_least_96_percent(real):
    total = sum(len(photo["points"]) + found for photo, found, _ in real)
    assert 2 * sum(hit for *_, hit in real) / total >= 0.96


def test_an_object_is_measured_without_its_shadow_in_the_pixels_of_the_file():
    shadow = tuple(0.6 * level for level in TABLE)
    image = drawn((shadow, (310, 252), (100, 50), 30), (RED, (300, 240), (100, 50), 30))
    (item,) = measure_photo(Picture(image, scale=2.0))
    assert (item.length, item.width) == pytest.approx((200, 100), abs=6)
    assert item.position == pytest.approx((600, 480), abs=3)
    assert item.outline.mean(axis=0) == pytest.approx((600, 480), abs=25)
    assert item.yaw == pytest.approx(np.radians(30), abs=0.03)
    assert item.rgb == pytest.approx(0.89 * np.array(RED), abs=5)
    assert item.table_rgb == pytest.approx(0.89 * np.array(TABLE), abs=5)


@pytest.mark.parametrize("table", [TABLE, BLUE, (20, 20, 20), (255, 255, 255)])
def test_a_bare_table_has_no_objects(table):
    assert measured(table=table) == ()


@pytest.mark.parametrize("colour", [(205, 200, 195), (120, 114, 101), (25, 25, 25)])
def test_white_grey_and_black_are_found(colour):
    (item,) = measured((colour, (300, 240), (80, 40), 10))
    assert (item.length, item.width) == pytest.approx((80, 40), abs=6)


def test_corners_that_touch_are_two_objects_and_a_stack_of_two_colours_is_one():
    assert len(measured((RED, (200, 200), (60, 60), 0), (RED, (271, 200), (60, 60), 45))) == 2
    assert len(measured((RED, (200, 200), (80, 30), 0), (BLUE, (200, 230), (80, 30), 0))) == 1


def test_an_object_cut_by_the_edge_is_not_whole():
    objects = measured((RED, (30, 100), (100, 40), 0), (RED, (300, 300), (100, 40), 0))
    assert [item.whole for item in objects] == [False, True]


def test_neither_a_sheet_under_the_bricks_nor_the_floor_beyond_the_table_is_an_object():
    floor, sheet = (
        ((40, 30, 25), (640, 480), (300, 160), -40),
        ((235,) * 3, (280, 220), (400, 300), 5),
    )
    objects = measured(
        floor, sheet, (RED, (200, 200), (60, 30), 0), (BLUE, (350, 250), (30, 30), 9)
    )
    assert [np.round(item.position, -1).tolist() for item in objects] == [[200, 200], [350, 250]]


def test_a_close_up_of_one_brick_is_one_object():
    (item,) = measured((RED, (320, 240), (340, 170), 20))
    assert item.length == pytest.approx(340, abs=4)


@pytest.mark.parametrize("shape", [(32, 32), (32, 1600), (1600, 2)])
def test_a_tiny_or_very_thin_picture_has_no_objects(shape):
    assert measure_photo(Picture(np.full((*shape, 3), 120, np.uint8), 1.0)) == ()


def test_small_bricks_that_lie_close_are_each_an_object():
    colours = RED, BLUE, (10, 130, 45)
    grid = [
        (colours[(x + y) % 3], (260 + 26 * x, 200 + 18 * y), (17, 9), 0)
        for x in range(5)
        for y in range(4)
    ]
    assert len(measured(*grid)) == 20


@pytest.mark.parametrize(
    ("second", "count"), [(((300, 275), (120, 60), 20), 2), (((300, 260), (120, 60), 0), 1)]
)
def test_two_colours_that_touch_are_parted_unless_they_are_built_together(second, count):
    assert len(measured((RED, (300, 200), (120, 60), 0), (BLUE, *second))) == count


def test_a_soft_reflection_is_no_object():
    image = drawn((RED, (150, 200), (80, 40), 10), table=(70, 90, 75)).astype(np.float32)
    glare = np.zeros((480, 640), np.float32)
    cv2.fillConvexPoly(glare, np.array([[400, 300], [470, 290], [480, 330], [420, 350]]), 22)
    image += cv2.GaussianBlur(glare, (0, 0), 2.5)[..., None] * image / image.mean()
    assert len(measure_photo(Picture(np.uint8(image.clip(0, 255)), 1.0))) == 1


@pytest.mark.parametrize("degrees", [8, 25])
def test_the_corners_of_a_sheet_are_no_objects(degrees):
    sheet = ((235, 235, 230), (320, 240), (560, 400), degrees)
    found = measured(
        sheet,
        (RED, (280, 200), (60, 30), 10),
        (BLUE, (380, 280), (60, 30), 70),
        table=(120, 85, 50),
    )
    assert len(found) == 2


def test_a_picture_of_the_bare_table_takes_its_marks_away():
    holes = [((30, 30, 30), (x, y), (20, 20), 0) for x in (100, 320, 540) for y in (90, 390)]
    picture = Picture(np.uint8(0.8 * drawn(*holes, (RED, (300, 240), (80, 40), 10))), 1.0)
    assert len(measure_photo(picture)) == 7
    (brick,) = measure_photo(picture, drawn(*holes))
    assert (brick.length, brick.width) == pytest.approx((80, 40), abs=5)
