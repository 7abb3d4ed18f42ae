"""What can go wrong that is not a bug. The command line turns these into exit codes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

MAX_CHOICES = 40


class Problem(NamedTuple):
    """One mistake in the user's input. The message gives the cause and the fix."""

    message: str
    file: str = ""
    line: int = 0
    key: str = ""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return ": ".join(part for part in (place, self.key, self.message) if part)


class PacksError(Exception):
    """A failed check or a conflict."""

    exit_code = 1


class InputError(PacksError):
    """Every mistake found in one run."""

    exit_code = 2

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = [Problem(p) if isinstance(p, str) else p for p in problems]
        super().__init__("\n".join(map(str, self.problems)))


def some(names: Sequence[str], shown: int = 3) -> str:
    """For a message: "a, b, c and 4 more"."""
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if names[shown:] else "")


def suggest(word: object, known: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest known word, or else all of them."""
    import difflib

    choices = sorted(known)
    if close := difflib.get_close_matches(str(word).lower(), choices, n=1):
        return f"Did you mean {close[0]!r}?"
    listed = ", ".join(choices[:MAX_CHOICES]) + ", and more" * (len(choices) > MAX_CHOICES)
    return f"Choose from: {listed}." if choices else "None is declared."
