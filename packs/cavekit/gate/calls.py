"""What a tool call may do to the code and to the spec. In doubt, it edits."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase

from agentpacks.engine.runtime.api import Context, Event
from agentpacks.engine.runtime.shell import Command

from ..spec import file
from . import checks


class Call:
    """`check` is the signature of the check of the task at hand, if it has one."""

    def __init__(self, event: Event, ctx: Context, check: list[list[str]] | None = None) -> None:
        self.event, self._ctx = event, ctx
        self.commands = ctx.commands
        self.of_check = [c for c in self.commands if self._is_part(c, check or [])]
        ran = checks.signature(self.of_check, event.cwd)
        self.runs_check = bool(check) and all(step in ran for step in check or ())
        self._opaque = [c for c in self.commands if c not in self.of_check and not self._known(c)]
        edited, root = self._edited(), os.path.realpath(ctx.root)
        spec = os.path.realpath(file.path_in(root)).lower()
        others = [path for path in edited if path.lower() != spec]
        self.edits_spec = others != edited or any(fnmatchcase(spec, p.lower()) for p in others)
        self.edits_code = any((path + os.sep).startswith(root + os.sep) for path in others)
        self.may_edit = self.edits_code or bool(self._opaque) or event.tool == "mcp"

    @property
    def may_edit_spec(self) -> bool:
        return self.edits_spec or any(_names_spec(c.text, c.stdin) for c in self._opaque)

    @property
    def scripts_spec(self) -> bool:
        """Whether the spec is named in code that the line hands to an interpreter."""
        code = ([c.stdin, *(word for word in c.words if "(" in word)] for c in self._opaque)
        return any(_names_spec(*texts) for texts in code)

    @property
    def is_answerable(self) -> bool:
        """Whether a change to the spec during the call is its doing, and not the user's."""
        if self.event.tool in ("write", "edit"):
            return self.edits_spec
        if self.edits_spec or self.event.tool == "mcp" or _names_spec(str(self.event.input)):
            return True
        return not all(map(self._restores, self._opaque)) or any(map(_own_words, self.commands))

    @property
    def restores(self) -> bool:
        """Whether it may bring back a spec that somebody committed."""
        return any(map(self._restores, self._opaque))

    @property
    def leaves_job(self) -> bool:
        """After the call: whether a program that could write anything may still be running."""
        return any(command.background or self.event.ok is None for command in self._opaque)

    def own(self, tool: str) -> list[list[str]]:
        """The arguments of each run of one of this pack's tools."""
        runs = (words[1:] for words in map(_own_words, self.commands) if words[:1] == [tool])
        return [[value for word in words if (value := _value(word))] for words in runs]

    def _is_part(self, command: Command, check: list[list[str]]) -> bool:
        return any(step in check for step in checks.signature([command], self.event.cwd))

    def _restores(self, command: Command) -> bool:
        return checks.is_one_of(command, self._ctx.data["from_history"])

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


def _names_spec(*texts: str | None) -> bool:
    return any(file.NAME.lower() in text.lower() for text in texts if text)


def _own_words(command: Command) -> list[str]:
    """What follows the pack's name, under `packs run`, a launcher or an exported plugin's."""
    words = command.words
    at = words.index("cavekit") if "cavekit" in words[1:6] else 0
    return words[at + 1 :] if at and words[at - 1].endswith(("run", "run.py")) else []


def _value(word: str) -> str:
    return word.partition("=")[2] if word.startswith("--") else word
