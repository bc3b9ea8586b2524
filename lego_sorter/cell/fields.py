"""Field types shared by the cell file and the scene file."""

from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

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


def _not_millimetres(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Explain a length that is out of range, but would be in range as millimetres."""
    try:
        return validate(value)
    except ValidationError as refusal:
        try:
            metres = validate(float(value) / 1000)
        except (TypeError, ValueError, OverflowError):
            raise refusal from None
        if abs(float(value)) < 1 or isinstance(value, bool):
            raise
        raise ValueError(f"is too much: lengths are metres, so {value} mm is {metres:g}") from None


# Goes after a length's limits: Annotated[Number, Field(le=0.2), InMetres].
InMetres = WrapValidator(_not_millimetres)
# Goes with a Literal: Annotated[Literal["even", "harsh"], AnySpelling].
AnySpelling = BeforeValidator(canonical)
Number = Annotated[float, BeforeValidator(_not_a_flag)]
Count = Annotated[int, BeforeValidator(_not_a_flag)]
# No part of a cell is this many metres in size or away: such a number was meant as millimetres.
Coordinate = Annotated[Number, Field(ge=-5, le=5), InMetres]
Extent = Annotated[Number, Field(gt=0, le=5), InMetres]


class Section(BaseModel):
    """A part of a file: frozen once read, and with no keys but its own."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
