"""The file of a thing whose `shape` is `mesh`."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from lego_sorter.cell.geometry import Array

FORMATS = (".obj", ".ply", ".stl")
MAX_MEGABYTES, MAX_TRIANGLES = 20, 40_000  # PyBullet takes 131,072 corners in one shape


@lru_cache(maxsize=100)
def read_mesh(file: str) -> Array:
    """Triangles (n, 3, 3) in the file's own unit. Raises ValueError, which names the cause."""
    import trimesh  # half a second, which most scenes can spare

    path = Path(file)
    if path.suffix.lower() not in FORMATS or not path.is_file():
        raise ValueError(f"{file} should be a file that ends in one of {', '.join(FORMATS)}")
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise ValueError(f"{file} is over the limit of {MAX_MEGABYTES} MB; simplify it")
    try:
        mesh = trimesh.load_mesh(path, skip_materials=True)
    except Exception as error:  # each format's reader has its own
        raise ValueError(f"{file} cannot be read ({error})") from None
    triangles = np.asarray(mesh.triangles)[mesh.area_faces > 0]
    if len(triangles) > MAX_TRIANGLES:
        raise ValueError(f"{file} is over the limit of {MAX_TRIANGLES} triangles; simplify it")
    if not len(triangles) or np.linalg.matrix_rank(triangles.reshape(-1, 3) - triangles[0, 0]) < 3:
        raise ValueError(f"{file} holds no solid")
    return triangles


def with_mesh_files(content: dict[str, Any], path: Path) -> dict[str, Any]:
    """A scene file's content, with each mesh's `file` counted from the scene's own folder."""
    others = content.get("others")
    for keys in others if isinstance(others, list) else ():
        if isinstance(keys, dict) and isinstance(keys.get("file"), str):
            keys["file"] = str(path.resolve().parent / Path(keys["file"]).expanduser())
    return content
