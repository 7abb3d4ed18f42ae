"""Reads YAML into plain data, and remembers the line of every key."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from agentpacks.engine.errors import InputError, Problem

MAX_BYTES = 10_000_000
MAX_DEPTH = 60
MAX_VALUES = 1_000_000  # with aliases written out

Lines = dict[int, dict[Any, int]]  # by id() of a mapping or list, then by key or position


class Place:
    """A key in a file."""

    def __init__(
        self, file: str, keys: tuple[Any, ...] = (), data: Any = None, lines: Lines | None = None
    ) -> None:
        self.file, self.keys, self.data, self.lines = file, keys, data, lines or {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place) and (self.file, self.keys) == (other.file, other.keys)

    def at(self, *keys: Any) -> Place:
        return Place(self.file, (*self.keys, *keys), self.data, self.lines)

    def problem(self, message: str) -> Problem:
        return Problem(message, self.file, self._find()[0], ".".join(map(str, self.keys)))

    @property
    def written(self) -> Any:
        """The value as the file has it, before any template is filled in."""
        return self._find()[1]

    def _find(self) -> tuple[int, Any]:
        line, value = 1, self.data
        for key in self.keys:
            if key not in (lines := self.lines.get(id(value), {})):
                return line, None
            line, value = lines[key], value[key]
        return line, value


class Decimal(float):
    """Remembers its spelling, since the version 1.10 is not 1.1."""

    text = ""

    def __str__(self) -> str:
        return self.text or repr(self)


def shown(path: Path | str) -> str:
    """The shortest way to name a file to the user."""
    here = os.getcwd() + os.sep
    return str(path).removeprefix(here)


def read_text(path: Path | str) -> str:
    try:
        with open(path, "rb") as file:
            return decode(file.read(MAX_BYTES + 1), path)
    except OSError as fault:
        raise InputError(Problem(f"It cannot be read: {fault.strerror}.", shown(path))) from None


def decode(content: bytes, path: Path | str) -> str:
    if len(content) > MAX_BYTES:
        raise InputError(Problem(f"It is over {MAX_BYTES // 10**6} MB. Split it.", shown(path)))
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as fault:
        line = content.count(b"\n", 0, fault.start) + 1
        raise InputError(Problem("It is not UTF-8. Save it as UTF-8.", shown(path), line)) from None


def read_yaml(path: Path) -> tuple[Any, Place]:
    return parse_yaml(read_text(path), shown(path))


def parse_yaml(text: str, file: str, first_line: int = 1) -> tuple[Any, Place]:
    """YAML 1.2, so `on` and `no` are text. Keys are always text."""
    from ruamel.yaml.error import YAMLError

    for pure in (False, True):  # the C parser is ten times faster, but rejects some valid YAML
        builder = _Builder(file, first_line)
        try:
            data = builder.build(_events(text, pure))
        except YAMLError as fault:
            if pure:
                raise InputError(_syntax_problem(fault, text, file, first_line)) from None
        else:
            return data, Place(file, (), data, builder.lines)
    raise AssertionError


def _events(text: str, pure: bool) -> Iterable[Any]:
    """Making a `YAML` searches the disk for plug-ins, which takes longer than most texts do."""
    from ruamel.yaml import YAML
    from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]

    events: Iterable[Any] = (
        YAML(typ="safe", pure=True).parse(text) if pure else iter(CParser(text).get_event, None)
    )
    return events


def _syntax_problem(fault: Any, text: str, file: str, first_line: int) -> Problem:
    mark = getattr(fault, "problem_mark", None)
    cause = getattr(fault, "problem", None) or str(fault).splitlines()[0]
    line = mark.line if mark else text.count("\n", 0, getattr(fault, "position", 0))
    if "\\t" in cause:
        fix = "Indent with spaces, not tabs."
    elif "\xa0" in "".join(text.split("\n")[max(line - 1, 0) : line + 1]):
        fix = "There is a no-break space here or just above. Type a plain space instead."
    elif text.lstrip().startswith("```"):
        fix = "Remove the lines of ``` around it."
    else:
        fix = "Check the indentation, and quote text that holds `: ` or `{`, or starts with `*`."
    return Problem(f"This is not valid YAML: {cause}. {fix}", file, line + first_line)


_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}


def scalar(text: str) -> Any:
    """The value of unquoted text."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-." or len(text) > 40:
        return text
    if re.fullmatch(r"[-+]?(0|[1-9][0-9]*)", text):
        return int(text)
    if re.fullmatch(r"[-+]?[0-9]*\.[0-9]+", text):
        number = Decimal(text)
        number.text = text
        return number
    return text


class _Builder:
    """Works on the parser's events, so that a bomb is refused before it is built."""

    def __init__(self, file: str, first_line: int) -> None:
        self.lines: Lines = {}
        self._file, self._first_line = file, first_line
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._count = self._deepest = 0

    def build(self, events: Iterable[Any]) -> Any:
        self._events = iter(events)
        documents: list[Any] = []
        for event in self._events:
            if type(event).__name__ == "DocumentStartEvent":
                value = self._value(next(self._events), 0)
                if documents and value is not None:
                    raise self._error(event, "A second document starts here. Remove the `---`.")
                documents += [] if value is None else [value]
        return documents[0] if documents else None

    def _value(self, event: Any, depth: int) -> Any:
        kind, before = type(event).__name__, self._count
        if kind == "AliasEvent":
            if event.anchor not in self._anchors:
                raise self._error(event, f"*{event.anchor} has no anchor above. Quote it if text.")
            value, size, height = self._anchors[event.anchor]
            self._spend(event, size, depth + height)
            return value
        self._spend(event, 1, depth)
        if (tag := event.tag) and not tag.endswith((":str", ":map", ":seq")):
            raise self._error(event, f"Quote text that starts with `!`, as {tag!r} does.")
        if kind == "ScalarEvent":
            value = self._text(event) if event.style or tag else scalar(event.value)
        elif kind == "SequenceStartEvent":
            value = self._list(depth + 1)
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            height = 0 if kind == "ScalarEvent" else self._deepest - depth
            self._anchors[event.anchor] = value, self._count - before, height
        return value

    def _text(self, event: Any) -> str:
        """JSON escapes an emoji as two halves."""
        text: str = event.value
        if event.style != '"' or text.isascii():
            return text
        try:
            return text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise self._error(event, "A `\\u` escape here is half a character. Fix it.") from None

    def _list(self, depth: int) -> list[Any]:
        items: list[Any] = []
        lines = self.lines[id(items)] = {}
        while type(event := next(self._events)).__name__ != "SequenceEndEvent":
            lines[len(items)] = self._line(event)
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        items: dict[str, Any] = {}
        lines = self.lines[id(items)] = {}
        while (kind := type(event := next(self._events)).__name__) != "MappingEndEvent":
            if kind != "ScalarEvent":
                raise self._error(event, "A key must be text. Quote a value that starts with `{{`.")
            key, value = self._text(event), self._value(next(self._events), depth)
            if key == "<<" and not event.style:
                for merged in value if isinstance(value, list) else [value]:
                    if not isinstance(merged, dict):
                        raise self._error(event, "Only a mapping can be merged with `<<`.")
                    items.update({k: v for k, v in merged.items() if k not in items})
            elif key in lines:
                raise self._error(event, f"{key!r} is also on line {lines[key]}. Keep one of them.")
            else:
                items[key], lines[key] = value, self._line(event)
        return items

    def _spend(self, event: Any, values: int, depth: int) -> None:
        self._count += values
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise self._error(event, f"This is nested over {MAX_DEPTH} deep. Flatten it.")
        if self._count > MAX_VALUES:
            raise self._error(event, f"This makes over {MAX_VALUES:,} values. Use fewer aliases.")

    def _line(self, event: Any) -> int:
        return int(event.start_mark.line) + self._first_line

    def _error(self, event: Any, message: str) -> InputError:
        return InputError(Problem(message, self._file, self._line(event)))
