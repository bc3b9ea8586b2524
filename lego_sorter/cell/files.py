"""Read a YAML file into a validated model, or say in one line what is wrong with it."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from lego_sorter.cell.errors import BadInput

MAX_FILE_BYTES = 200_000  # the fullest scene is a twentieth of this

Model = TypeVar("Model", bound=BaseModel)


def read_yaml(path: Path, kind: str = "safe") -> dict[str, Any]:
    """The mapping in a YAML file, or BadInput. With `kind` "rt" it keeps its comments."""
    return parsed_yaml(read_bytes(path), path, kind)


def read_bytes(path: Path) -> bytes:
    """As much of a file as tells whether it is over the limit, or BadInput."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def parsed_yaml(data: bytes, path: object, kind: str = "safe") -> dict[str, Any]:
    """The same for a file's content. Messages begin with `path`."""
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(f"{path}: is over the limit of {MAX_FILE_BYTES // 1000} kB")
    try:
        # What is pasted from a page may have no-break spaces, which look like any other.
        content = YAML(typ=kind, pure=True).load(data.replace("\u00a0".encode(), b" "))
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        problem = " ".join(str(error.problem).split(" with value")[0].split())
        raise BadInput(f"{path}, line {line}: {problem}") from None
    except (YAMLError, RecursionError, TypeError, ValueError) as error:
        raise BadInput(f"{path}: is not YAML text ({str(error).splitlines()[0]})") from None
    if not isinstance(content, dict):
        raise BadInput(f"{path}: should hold `key: value` lines")
    return content


def yaml_text(model: BaseModel) -> str:
    """A model as YAML, in the order of its fields and without those that are None."""
    text = io.StringIO()
    writer = YAML(typ="safe", pure=True)
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.dump(_stated(model.model_dump(mode="json")), text)
    return text.getvalue()


def _stated(content: Any) -> Any:
    """`content` without its None values, but for those that override a driver's preset."""
    if isinstance(content, list):
        return [_stated(item) for item in content]
    if not isinstance(content, dict) or content.get("driver"):
        return content
    return {key: _stated(value) for key, value in content.items() if value is not None}


def validated(model: type[Model], content: dict[str, Any], source: object) -> Model:
    """Validate `content` as a `model`, or raise BadInput that starts with `source`."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise BadInput(f"{source}: {_explain(model, error.errors())}") from None


def _explain(model: type[BaseModel], errors: list[ErrorDetails]) -> str:
    """One line on the error that is most likely the cause of the rest."""
    # A misspelt key also leaves the right one missing, and the misspelling is the cause.
    unknown = [error for error in errors if error["type"] in ("extra_forbidden", "invalid_key")]
    if unknown:
        place = unknown[0]["loc"]
        keys = ", ".join(_model_at(model, place[:-1]).model_fields)
        return f"unknown key '{_dotted(place)}'; the keys there are {keys}"
    unstated = [e["loc"] for e in errors if e["type"] == "missing" or e["input"] is None]
    if unstated:
        return "state " + ", ".join(map(_dotted, unstated))
    first = errors[0]
    problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if first["type"] == "model_type":
        problem = "should hold the keys " + ", ".join(_model_at(model, first["loc"]).model_fields)
    if isinstance(first["input"], str | int | float):
        problem = f"{first['input']!r} {problem}"
    return f"{_dotted(first['loc'])}: {problem}" if first["loc"] else problem


def _dotted(place: tuple[int | str, ...]) -> str:
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in place).lstrip(".")


def _model_at(model: type[BaseModel], place: tuple[int | str, ...]) -> type[BaseModel]:
    for key in place:
        if isinstance(key, str):
            model = next(_models_in(model.model_fields[key].annotation))
    return model


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
