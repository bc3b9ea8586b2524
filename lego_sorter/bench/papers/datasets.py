"""The papers' data. Iris and Wine come with scikit-learn; the user supplies the rest."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_iris, load_wine
from sklearn.impute import SimpleImputer

from lego_sorter.cell.errors import BadInput

UNLISTED = -1  # the class of a Water Treatment day that its description leaves out
DAY = r"D-\d+/\d+/\d+"


@dataclass(frozen=True)
class Labelled:
    X: NDArray[np.float64]
    classes: NDArray[np.int64]

    def __post_init__(self) -> None:
        if self.X.ndim != 2 or self.classes.shape != self.X.shape[:1]:
            raise ValueError(f"{self.classes.size} labels for a table of shape {self.X.shape}")
        if not np.isfinite(self.X).all():
            raise ValueError("a value is not a finite number")


@dataclass(frozen=True)
class SecondPaperData:
    noisy: dict[str, Labelled]  # class 0 is noise
    water_treatment: Labelled
    lung_cancer: Labelled


def iris() -> Labelled:
    return Labelled(*load_iris(return_X_y=True))


def wine() -> Labelled:
    return Labelled(*load_wine(return_X_y=True))


def read_second_paper_data(folder: Path) -> SecondPaperData:
    """Read every file now, so that a bad one stops the benchmark before any long run."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder")
    return SecondPaperData(
        noisy={
            "t4.8k": _chameleon(folder, "chameleon_t4_8k"),
            "t8.8k": _chameleon(folder, "chameleon_t8_8k"),
        },
        water_treatment=_water_treatment(folder),
        lung_cancer=_lung_cancer(folder / "lung-cancer.data"),
    )


def classes_of_days(description: str, days: list[date]) -> NDArray[np.int64]:
    """Each day's class, from the lists of days and ranges of days in `water-treatment.names`."""
    classes = np.full(len(days), UNLISTED)
    sections = re.split(r"-- Class (\d+):", description)[1:]
    if not sections:
        raise ValueError("it lists no classes")
    spans = [
        (_day(first), _day(last or first), int(number))
        for number, text in zip(sections[::2], sections[1::2], strict=True)
        for first, last in re.findall(rf"({DAY})(?:\s+to\s+({DAY}))?", text)
    ]
    # Longest first, so that a day listed by name wins over a range that also covers it.
    for first, last, number in sorted(spans, key=lambda span: span[0] - span[1]):
        classes[[first <= day <= last for day in days]] = number
    return classes


def _chameleon(folder: Path, name: str) -> Labelled:
    with _reading(folder / f"{name}.data.gz") as path:
        points = np.loadtxt(path, usecols=(0, 1))
    with _reading(folder / f"{name}.labels0.gz") as path:
        return Labelled(points, np.loadtxt(path, dtype=np.int64))


def _water_treatment(folder: Path) -> Labelled:
    with _reading(folder / "water-treatment.data") as path:
        firsts, table = _uci_table(path)
        days = [_day(first) for first in firsts]
    with _reading(folder / "water-treatment.names") as path:
        return Labelled(table, classes_of_days(path.read_text(encoding="latin-1"), days))


def _lung_cancer(path: Path) -> Labelled:
    with _reading(path):
        firsts, table = _uci_table(path)
        return Labelled(table, np.array(firsts, dtype=np.int64))


def _uci_table(path: Path) -> tuple[list[str], NDArray[np.float64]]:
    """The first column, and the others with each `?` set to its column's mean."""
    rows = [line.replace("?", "nan").split(",") for line in path.read_text().split()]
    table = np.array([row[1:] for row in rows], dtype=np.float64)
    return [row[0] for row in rows], SimpleImputer().fit_transform(table)


def _day(text: str) -> date:
    day, month, year = map(int, text.removeprefix("D-").split("/"))
    return date(1900 + year, month, day)


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    if not path.is_file():
        raise BadInput(f"{path} is missing; docs/clustering.md lists the files that --data needs")
    try:
        yield path
    except (OSError, EOFError, ValueError) as error:
        raise BadInput(f"{path} cannot be read: {str(error).splitlines()[0]}") from error
