"""Write frames as an MP4 that browsers play, or as a GIF."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array

# Frames a second and size. A GIF is for a page: small, and drawn at twice its size to be smooth.
MP4_RATE, MP4_SIZE = 25, (896, 560)
GIF_RATE, GIF_SIZE = 12.5, (640, 400)
PALETTE_SAMPLES = 5
MAX_GIF_SECONDS = 40  # Pillow holds every frame of a GIF, so a longer run is shown faster


def check_video_file(path: Path) -> None:
    if path.suffix.lower() not in (".mp4", ".gif"):
        raise BadInput(f"--video: {path} should end in .mp4 or .gif")
    if path.exists():
        raise BadInput(f"--video: {path} exists; give a new name")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise BadInput(f"--video: there is no folder {path.parent} to write in")


def write_video(
    path: Path,
    draw: Callable[[float, int, int], Array],
    seconds: float,
    on_frame: Callable[[int, int], None],
) -> None:
    """`draw` gives the RGB picture at a time, in a width and height."""
    is_gif = path.suffix.lower() == ".gif"
    step = max(1, seconds / MAX_GIF_SECONDS) / GIF_RATE if is_gif else 1 / MP4_RATE
    times = np.arange(0, seconds + step / 2, step)
    width, height = (2 * side for side in GIF_SIZE) if is_gif else MP4_SIZE

    def frames() -> Iterator[Array]:
        for index, time in enumerate(times):
            on_frame(index, len(times))
            yield draw(time, width, height)

    draft = path.with_name(f".{path.name}.new")
    try:
        if is_gif:
            samples = [draw(time, *GIF_SIZE) for time in np.linspace(0, seconds, PALETTE_SAMPLES)]
            _write_gif(draft, frames(), np.vstack(samples))
        else:
            _write_mp4(draft, frames())
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_mp4(path: Path, frames: Iterable[Array]) -> None:
    import av

    # Browsers want H.264 in 4:2:0, and the index first so that it plays while it loads.
    with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=MP4_RATE, options={"preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height = MP4_SIZE
        codec.pix_fmt = "yuv420p"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())


def _write_gif(path: Path, frames: Iterable[Array], samples: Array) -> None:
    # One palette for all frames, so that what stands still is stored once.
    palette = Image.fromarray(samples).quantize(255, Image.Quantize.MAXCOVERAGE)
    small = (Image.fromarray(frame).reduce(2) for frame in frames)
    rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in small)
    next(rest).save(
        path, "GIF", save_all=True, append_images=rest, duration=1000 / GIF_RATE, loop=0
    )
