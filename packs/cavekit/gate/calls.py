"""What a tool call may do to the code and to the spec. In doubt, it edits."""

from __future__ import annotations

import os

from agentpacks.engine.runtime.api import Context, Event
from agentpacks.engine.runtime.shell import Command, scan

from ..spec import file
from . import checks


class Call:
    """`check` is the signature of the check of the task at hand, if it has one."""

    def __init__(self, event: Event, ctx: Context, check: list[list[str]] | None = None) -> None:
        self.event, self._ctx = event, ctx
        self.commands = scan(event.command) if event.command else []
        self.of_check = [c for c in self.commands if self._is_part(c, check or [])]
        ran = checks.signature(self.of_check, event.cwd)
        self.runs_check = bool(check) and all(step in ran for step in check or ())
        edited = self._edited()
        spec = os.path.realpath(file.path_in(ctx.root)).lower()
        self.edits_spec = any(path.lower() == spec for path in edited)
        inside = os.path.join(os.path.realpath(ctx.root), "")
        self.edits_code = any(p.lower() != spec and (p + os.sep).startswith(inside) for p in edited)
        self._opaque = [c for c in self.commands if c not in self.of_check and not self._known(c)]
        self.may_edit = self.edits_code or bool(self._opaque) or event.tool == "mcp"
        self._names_spec = event.tool not in ("write", "edit") and (
            file.NAME.lower() in str(event.input).lower()
        )
        self.may_edit_spec = self._names_spec and (bool(self._opaque) or not self.commands)

    @property
    def is_answerable(self) -> bool:
        """Whether a change to the spec during the call is its doing, and not the user's."""
        if self.edits_spec or self._names_spec or self.event.tool == "mcp":
            return True
        restores = self._ctx.data["from_history"]  # these bring back what somebody committed
        unknown = any(not checks.is_one_of(command, restores) for command in self._opaque)
        return unknown or bool(self.own("status"))

    def own(self, tool: str) -> list[list[str]]:
        """The arguments of each run of one of this pack's tools."""
        runs = (words[1:] for words in map(_own_words, self.commands) if words[:1] == [tool])
        return [[value for word in words if (value := _value(word))] for words in runs]

    def _is_part(self, command: Command, check: list[list[str]]) -> bool:
        return any(step in check for step in checks.signature([command], self.event.cwd))

    def _known(self, command: Command) -> bool:
        if _own_words(command) or not (command.words or command.hidden):
            return not command.unsure
        reads = checks.is_one_of(command, self._ctx.data["harmless"])
        return (reads and not command.unsure) or checks.is_runner(command, self._ctx)

    def _edited(self) -> list[str]:
        if self.event.tool in ("write", "edit"):
            return [os.path.realpath(os.path.join(self._ctx.root, p)) for p in self.event.paths]
        paths = [
            path
            for command in self.commands
            for path, access in command.files
            if access == "edit" and (command not in self.of_check or file.NAME in path)  # or a log
        ]
        joined = (os.path.join(self.event.cwd, os.path.expanduser(path)) for path in paths)
        return [os.path.realpath(path.replace("\0", "")) for path in joined]


def _own_words(command: Command) -> list[str]:
    """What follows the pack's name, under `packs run`, a launcher or an exported plugin's."""
    words = command.words
    at = words.index("cavekit") if "cavekit" in words[1:6] else 0
    return words[at + 1 :] if at and words[at - 1].endswith(("run", "run.py")) else []


def _value(word: str) -> str:
    return word.partition("=")[2] if word.startswith("--") else word
