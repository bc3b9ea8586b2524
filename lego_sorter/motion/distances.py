"""Distances between many points and boxes at once. Negative means inside, or overlapping."""

import numpy as np

from lego_sorter.cell.geometry import Array


def point_to_box(points: Array, poses: Array, sizes: Array) -> Array:
    """Points (..., 3) against boxes with poses (..., 4, 4) and sizes (..., 3); they broadcast."""
    local = ((points - poses[..., :3, 3])[..., None, :] @ poses[..., :3, :3])[..., 0, :]
    beyond = np.abs(local) - sizes / 2
    return np.linalg.norm(beyond.clip(0), axis=-1) + beyond.max(axis=-1).clip(max=0)


def box_to_box(poses: Array, sizes: Array, other_poses: Array, other_sizes: Array) -> Array:
    """For n pairs of boxes, the widest gap along any separating axis: at most their distance."""
    own, other = poses[:, :3, :3].swapaxes(1, 2), other_poses[:, :3, :3].swapaxes(1, 2)
    crossed = np.cross(own[:, :, None], other[:, None, :]).reshape(-1, 9, 3)
    lengths = np.linalg.norm(crossed, axis=-1, keepdims=True)
    # Parallel edges give no axis; repeat one of the boxes' own in its place.
    crossed = np.where(lengths > 1e-6, crossed / lengths.clip(1e-6), own[:, :1])
    axes = np.concatenate([own, other, crossed], axis=1)
    apart = np.abs(axes @ (poses[:, :3, 3:] - other_poses[:, :3, 3:]))
    reach = np.abs(axes @ poses[:, :3, :3]) @ sizes[..., None]
    other_reach = np.abs(axes @ other_poses[:, :3, :3]) @ other_sizes[..., None]
    return (apart - (reach + other_reach) / 2)[..., 0].max(axis=1)
