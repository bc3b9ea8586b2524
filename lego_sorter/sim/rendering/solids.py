"""Render every body but the table, with PyBullet's software renderer.

It costs by the pixel, empty or not, so it is asked only for windows around what is in view.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from lego_sorter.cell.geometry import Array, Box, transform
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering.pinhole import FAR, NEAR, Pinhole
from lego_sorter.sim.rendering.shading import Shader

CELL = 4  # pixels: windows are rounded out to a grid, on which those that touch are joined
OVERHANG = 0.004  # metres by which studs and the arm's meshes may pass their collision shapes
SUPERSAMPLING = 2  # samples to a pixel's side, for what gets measured; the renderer takes one

Window = tuple[int, int, int, int]  # left, top, width, height


def body_box(world: World, body: int, size: Array) -> Box:
    """A box of `size` metres at a body's current pose in the base frame."""
    position, turn = world.bullet.getBasePositionAndOrientation(body)
    return Box("", transform(position, Rotation.from_quat(turn).as_matrix()), size)


def draw_solids(
    image: Array, depth: Array, world: World, shader: Shader, pictures: Mapping[int, Array]
) -> None:
    """Draw the bodies over the table's RGB levels and its depth, both float32, in place.

    `pictures` are by body.
    """
    camera = shader.camera
    is_piece = np.zeros(max(world.pieces, default=0) + 2, bool)
    is_piece[list(world.pieces)] = True
    with _table_hidden(world):
        for (left, top, width, height), zoom in _windows(world, camera, pictures):
            view = camera.window(left, top, width, height, zoom)
            colours, nearness, bodies = _render(world, view)
            solid = (bodies >= 0) & (bodies != world.table)
            if not solid.any():
                continue
            for body, picture in pictures.items():
                _paint(colours, bodies == body, view, _picture_box(world, body), picture)
            glossy = is_piece.take(bodies[solid], mode="clip")
            inside = np.s_[top : top + height, left : left + width]
            sampled = cv2.resize(image[inside], colours.shape[1::-1], None, 0, 0, cv2.INTER_NEAREST)
            sampled[solid] = shader.shade(view, colours, nearness, solid, glossy)
            image[inside] = cv2.resize(sampled, (width, height), interpolation=cv2.INTER_AREA)
            np.copyto(depth[inside], 1 / nearness[::zoom, ::zoom], where=solid[::zoom, ::zoom])


@contextmanager
def _table_hidden(world: World) -> Iterator[None]:
    """Saves time and changes no pixel."""
    bullet = world.bullet
    colour = bullet.getVisualShapeData(world.table)[0][7]
    bullet.changeVisualShape(world.table, -1, rgbaColor=(0, 0, 0, 0))
    try:
        yield
    finally:
        bullet.changeVisualShape(world.table, -1, rgbaColor=colour)


def _windows(
    world: World, camera: Pinhole, pictures: Mapping[int, Array]
) -> Iterator[tuple[Window, int]]:
    """Windows that together hold every body in view, each with its supersampling."""
    size = np.array([camera.width, camera.height])
    cells = np.zeros(tuple(-(-size[::-1] // CELL)), np.uint8)
    for body, corners in _bounds(world, pictures):
        pixels = camera.pixels(corners)
        if len(pixels):
            first = np.clip(np.floor(pixels.min(axis=0)), 0, size + CELL).astype(int) // CELL
            end = -(-np.clip(np.ceil(pixels.max(axis=0)) + 1, 0, size).astype(int) // CELL)
            covered = cells[first[1] : end[1], first[0] : end[0]]
            covered[:] = np.maximum(covered, SUPERSAMPLING if body in world.pieces else 1)
    _, _, components, _ = cv2.connectedComponentsWithStats(cells)
    for left, top, width, height, _ in components[1:].tolist():  # the first is the background
        zoom = int(cells[top : top + height, left : left + width].max())
        left, top = left * CELL, top * CELL
        width = min(width * CELL, camera.width - left)
        height = min(height * CELL, camera.height - top)
        yield (left, top, width, height), zoom


def _bounds(world: World, pictures: Mapping[int, Array]) -> Iterator[tuple[int, Array]]:
    """The corners of a box around each link of each body."""
    bullet = world.bullet
    for body in map(bullet.getBodyUniqueId, range(bullet.getNumBodies())):
        if body in world.pieces:
            size = np.add(world.pieces[body].piece.extent, (0, 0, 2 * OVERHANG))
            yield body, Box("", world.pose_of(body), size).corners
        elif body in pictures:
            yield body, _picture_box(world, body).corners
        elif body != world.table:
            for link in range(-1, bullet.getNumJoints(body)):
                low, high = np.array(bullet.getAABB(body, link))
                yield body, Box("", transform((low + high) / 2), high - low + 2 * OVERHANG).corners


def _render(world: World, view: Pinhole) -> tuple[Array, Array, Array]:
    """Each pixel's unlit colour, its 1 / z, and the body that it shows or −1."""
    _, _, rgba, z_buffer, bodies = world.bullet.getCameraImage(
        view.width,
        view.height,
        *view.opengl_matrices(),
        lightColor=(1, 1, 1),
        lightAmbientCoeff=1,
        lightDiffuseCoeff=0,
        lightSpecularCoeff=0,
        shadow=0,
        renderer=world.bullet.ER_TINY_RENDERER,
    )
    shape = (view.height, view.width)
    colours = cv2.cvtColor(np.asarray(rgba, np.uint8).reshape(*shape, 4), cv2.COLOR_RGBA2RGB)
    to_far = 1 - np.asarray(z_buffer, np.float32).reshape(shape)
    return colours, 1 / FAR + to_far * (1 / NEAR - 1 / FAR), np.reshape(bodies, shape)


def _picture_box(world: World, body: int) -> Box:
    return body_box(world, body, np.array(world.bullet.getVisualShapeData(body)[0][3]))


def _paint(colours: Array, shown: Array, view: Pinhole, box: Box, picture: Array) -> None:
    """Put a picture on a box's +z face. The renderer's own textures are jagged."""
    face = box.pose @ transform((0, 0, box.size[2] / 2))
    if not shown.any() or np.linalg.inv(view.camera_from_base @ face)[2, 3] <= 0:
        return
    # Sampling a picture much finer than the image would alias, so shrink it first.
    distance = np.linalg.norm((view.camera_from_base @ face)[:3, 3])
    shrink = min(1, 1.5 * view.matrix[0, 0] * box.size[0] / distance / picture.shape[1])
    shape = np.maximum(np.round(np.multiply(picture.shape[1::-1], shrink)), 1).astype(int)
    picture = cv2.resize(picture, shape.tolist(), interpolation=cv2.INTER_AREA)
    face_from_picture = np.diag([*(box.size[:2] / shape * (1, -1)), 1])
    face_from_picture[:2, 2] = -face_from_picture.diagonal()[:2] * (shape - 1) / 2
    homography, size = view.homography(face) @ face_from_picture, (view.width, view.height)
    warped = cv2.warpPerspective(picture, homography, size, borderMode=cv2.BORDER_REPLICATE)
    on_face = cv2.warpPerspective(np.ones(shape[::-1], np.uint8), homography, size, None, 0)
    cv2.copyTo(warped, on_face & shown, colours)
