"""What a click asks for: each command's fields, and the call that it makes."""

from typing import Annotated

from pydantic import Field

from lego_sorter.cell.cell import MAX_OBJECTS
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.fields import Count, Number, Section
from lego_sorter.cell.grouping import MAX_BINS
from lego_sorter.ros.client.console_client import ConsoleClient
from lego_sorter.sim.scenes.scene import named_scenes


class Command(Section):
    tick: Number  # the console's clock as the page last heard it, by which a late click is known

    def run(self, cell: ConsoleClient) -> str:
        """Returns words for the page, or raises BadInput or Fault."""
        raise NotImplementedError


class Look(Command):
    def run(self, cell: ConsoleClient) -> str:
        return cell.begin_sort(look_only=True)


class Sort(Command):
    def run(self, cell: ConsoleClient) -> str:
        return cell.begin_sort(look_only=False)


class BinsEmptied(Command):
    def run(self, cell: ConsoleClient) -> str:
        return cell.trigger("planner/bins_emptied")


class Assign(Command):
    ids: Annotated[list[Count], Field(max_length=MAX_OBJECTS)]
    bin: Count | None  # None leaves them on the table

    def run(self, cell: ConsoleClient) -> str:
        return cell.assign(self.ids, self.bin)


class ClearAssignments(Command):
    def run(self, cell: ConsoleClient) -> str:
        return cell.clear_assignments()


class Recluster(Command):
    n_clusters: Annotated[Count, Field(ge=1, le=MAX_BINS)] | None = None
    by: str | None = None
    method: str | None = None
    weighting: str | None = None
    exponent: Annotated[Number, Field(gt=0)] | None = None

    def run(self, cell: ConsoleClient) -> str:
        return cell.recluster(**self.model_dump(exclude={"tick"}, exclude_none=True))[0]


class Speed(Command):
    speed: Number | None = None
    tool_speed: Number | None = None

    def run(self, cell: ConsoleClient) -> str:
        return cell.set_speed(**self.model_dump(exclude={"tick"}, exclude_none=True))


class AddBatch(Command):
    scene: str = ""  # a name, and never a path

    def run(self, cell: ConsoleClient) -> str:
        scenes = named_scenes()
        if self.scene and self.scene not in scenes:
            raise BadInput(f"no scene '{self.scene}'; the names are {', '.join(scenes)}")
        return cell.add_batch(scenes[self.scene].read_text() if self.scene else "", seed=-1)


COMMANDS: dict[str, type[Command]] = {
    "look": Look,
    "sort": Sort,
    "bins-emptied": BinsEmptied,
    "assign": Assign,
    "clear-assignments": ClearAssignments,
    "recluster": Recluster,
    "speed": Speed,
    "add": AddBatch,
}
