"""Ask the person at the terminal, during a calibration."""

import select
import sys

from lego_sorter.cell.errors import Fault
from lego_sorter.cli.display import console, say
from lego_sorter.ros.signals import Interrupted

POLL = 0.1  # seconds between looks at whether Ctrl-C was pressed
MAX_GAP = 100  # millimetres


class TerminalOperator:
    """A question ends on Ctrl-C too, which by then only sets a flag."""

    def __init__(self, interrupted: Interrupted) -> None:
        self._interrupted = interrupted

    def tell(self, line: str) -> None:
        say(line)

    def agrees(self, question: str) -> bool:
        """No answer is a no."""
        return (self._answer(f"{question} [y/N]: ") or "").lower() in ("y", "yes")

    def finds_table_bare(self, seen: str) -> bool:
        return self.agrees(f"To the camera, {seen}. Is the table bare, but for marks and shadows?")

    def gauge(self) -> float:
        """The gap between the fingertips and the table, in metres."""
        question = "The gap from the fingertips to the table, in mm. Stand clear before Enter: "
        while (answer := self._answer(question)) is not None:
            try:
                if 1 <= (gap := float(answer.replace(",", ".").removesuffix("mm"))) <= MAX_GAP:
                    return gap / 1000
            except ValueError:
                pass
            say(f"'{answer}' should be millimetres, from 1 to {MAX_GAP}, such as 34.8")
        raise Fault("no gap was typed; with no external torques the survey needs a terminal")

    def _answer(self, question: str) -> str | None:
        """A line of input; None at its end."""
        console.print(question, end="", soft_wrap=True)
        while sys.stdin.isatty() and not self._interrupted:
            if select.select([sys.stdin], [], [], POLL)[0]:
                break
        line = "" if self._interrupted else sys.stdin.readline()
        if not (line and sys.stdin.isatty()):
            say("")
        if self._interrupted:
            raise Fault(f"stopped by {self._interrupted.by}")
        return line.strip() if line else None
