"""Get the model's weights: from the user's folder, or from the Hugging Face Hub at first use."""

import hashlib
import logging
import os
from pathlib import Path

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array

REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
SIZE = 88_249_960  # bytes
FOLDER_VARIABLE = "LEGO_SORTER_MODEL"
HOW_TO_GET = (
    f"on a host with a network run `hf download {REPOSITORY} {FILE} --revision {REVISION} "
    f"--local-dir FOLDER`, bring that folder here, and set {FOLDER_VARIABLE} to it"
)


class ModelMissing(BadInput):
    def __init__(self, problem: str, remedy: str = HOW_TO_GET) -> None:
        super().__init__(f"grouping by kind needs the model {REPOSITORY}, {problem}; {remedy}")


def load_weights() -> dict[str, Array]:
    """By their names in the file. Raises ModelMissing."""
    from safetensors.numpy import load

    folder = os.environ.get(FOLDER_VARIABLE)
    path = Path(folder).expanduser() / FILE if folder else _fetched()
    try:
        content = path.read_bytes() if path.stat().st_size == SIZE else b""
    except OSError as error:
        raise ModelMissing(f"and {path} cannot be read ({error.strerror})") from None
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise ModelMissing(f"and {path} is another file, or damaged", f"delete it; {HOW_TO_GET}")
    return load(content)


def _fetched() -> Path:
    """The Hub's cache answers for a whole revision with no request."""
    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs each try that fails
    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION))
    except Exception as error:  # of the network, the Hub or the disk, each with its own class
        raise ModelMissing(f"which could not be fetched ({type(error).__name__})") from None
