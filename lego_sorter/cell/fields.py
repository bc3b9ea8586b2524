"""Field types shared by the cell file and the scene file."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

SPELLINGS = {
    "color": "colour",
    "gray": "grey",
    "iiwa_7": "iiwa7",
    "iiwa_14": "iiwa14",
    "grippercommand": "gripper_command",  # as control_msgs writes its actions
    "parallelgripper": "parallel_gripper",
}


def canonical(word: Any) -> Any:
    """One spelling for a word of a fixed choice, whatever its case, separators or dialect."""
    if not isinstance(word, str):
        return word
    word = "_".join(word.lower().replace("-", " ").split())
    for other, ours in SPELLINGS.items():
        word = word.replace(other, ours)
    return word


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


# Goes with a Literal: Annotated[Literal["even", "harsh"], AnySpelling].
AnySpelling = BeforeValidator(canonical)
Number = Annotated[float, BeforeValidator(_not_a_flag)]
Count = Annotated[int, BeforeValidator(_not_a_flag)]
# No part of a cell is this many metres in size or away: such a number was meant as millimetres.
Coordinate = Annotated[Number, Field(ge=-5, le=5)]
Extent = Annotated[Number, Field(gt=0, le=5)]


class Section(BaseModel):
    """A part of a file: frozen once read, and with no keys but its own."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
