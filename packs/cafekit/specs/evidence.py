"""Whether a task has the evidence that `done` needs: a command, its exit code and its output."""

from __future__ import annotations

import os
import re

from .. import markdown
from ..files import Unreadable, read_text
from ..markdown import Line
from .tasks import Task

_FIELDS = {
    "command": markdown.label(r"commands?|command\(s\)|ran"),
    "expected": markdown.label(r"expected exit(?: code)?"),
    "plan": markdown.label(r"expect(?:ed)?(?: \w+)?|negative[ -]path"),
    "output": markdown.label(r"output|stdout|result|observed|actual"),
}
_EXIT = re.compile(
    r"(?i)\bexit(?:ed)?(?: with)?(?:[ _](?:code|status))?[ \t*`:=]{1,8}(-?\d{1,9})\b"
)
_NOTHING = re.compile(r"(?i)[\W_]*(?:(?:todo|tbd|pending|not run|n/a)[\W_]*)?|.?\{\{[^{}]*\}\}.?")


class Run:
    def __init__(self, command: str = "") -> None:
        self.command, self.exit, self.expected, self.output = command, "", "0", False


def missing(folder: str, task: Task) -> str:
    """Why the task may not be done; empty if it may."""
    receipt = "receipts/" + os.path.basename(task.path)
    runs = _runs(task.under("Evidence", "Receipt", "Verification Evidence"))
    if os.path.lexists(os.path.join(folder, receipt)):
        try:
            runs += _runs(markdown.lines_of(read_text(folder, receipt)))
        except Unreadable as fault:
            return str(fault)
    latest = {run.command: run for run in runs if run.command and run.exit}.values()
    if failed := [run for run in latest if run.exit != run.expected]:
        return (
            f"Its evidence shows `{failed[0].command}` exiting with {failed[0].exit}. "
            "Fix that, run it again and add the new run."
        )
    if any(run.output for run in latest):
        return ""
    return (
        "It has no evidence. Run its verification, then record `Command:`, `Exit code:` and "
        f"`Output:` under `## Evidence` in the task, or in {receipt}."
    )


def _runs(lines: list[Line]) -> list[Run]:
    runs, awaited = [Run()], ""  # a label with no value awaits one on the lines below
    for line in lines:
        field, value = _field(line, awaited, runs[-1])
        if field == "command" and not _NOTHING.fullmatch(value):
            command, _, remark = value.partition("` ")
            runs.append(Run(command))
            if code := _EXIT.search(remark):
                runs[-1].exit = code[1]
        elif field == "expected":
            runs[-1].expected = value
        elif field == "exit" and runs[-1].exit in ("", "0"):  # no later words undo a failure
            runs[-1].exit = value
        elif field == "output" and not _NOTHING.fullmatch(value):
            runs[-1].output = True
            if not runs[-1].exit and (code := _EXIT.search(value)):
                runs[-1].exit = code[1]
        if field:
            awaited = field if not value or (field == awaited == "plan") else ""
    return runs


def _field(line: Line, awaited: str, run: Run) -> tuple[str, str]:
    """What the line gives, and its value."""
    if line.fenced:
        text = line.text.strip()
        if (text.startswith("$ ") and not run.command) or awaited == "command":
            return "command", text.removeprefix("$ ")
        if not run.exit and (code := _EXIT.fullmatch(text)):
            return "exit", code[1]
        return ("output", text) if text else ("", "")
    for field, pattern in _FIELDS.items():
        if found := pattern.match(line.prose):
            return field, found[1].strip(" \t`")
    text = line.prose.strip(" \t`*-")
    if (code := _EXIT.search(text)) and (awaited != "plan" or not code.start()):
        return "exit", code[1]
    return (awaited, text) if text else ("", "")
