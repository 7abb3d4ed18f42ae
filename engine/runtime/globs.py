"""Gitignore patterns, matched a segment at a time so that no pattern can run away."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

FOLD_CASE = sys.platform in ("darwin", "win32")
WILDCARDS = frozenset("*?[\\")


class Globs:
    """The last pattern that matches decides, `!` excepts, and a folder covers all inside it."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [_Pattern(p) for p in patterns][::-1]

    def match(self, path: str, is_dir: bool = False) -> bool:
        """`path` is relative, with forward slashes. Leading `..` match only unanchored patterns."""
        names = segments(path)
        for depth in range(1, len(names) + 1):
            folder = is_dir or depth < len(names)
            for pattern in self._patterns:
                if pattern.match(names, depth, folder):
                    if not pattern.negated:
                        return True
                    break
        return False

    def reaches_into(self, folder: str) -> bool:
        """Whether a pattern spells out a path inside this folder."""
        names = segments(folder)
        return any(p.anchored and not p.negated and p.passes_through(names) for p in self._patterns)


def below(folder: str, path: str) -> str | None:
    """The rest of an absolute path, with forward slashes, if it lies in the folder."""
    prefix = os.path.join(folder, "")
    start = path[: len(prefix)]
    if start == prefix or (FOLD_CASE and start.lower() == prefix.lower()):
        return path[len(prefix) :].replace(os.sep, "/")
    return None


def segments(path: str) -> list[str]:
    return [n for n in (path.lower() if FOLD_CASE else path).split("/") if n not in ("", ".")]


class _Pattern:
    def __init__(self, text: str) -> None:
        self.negated = text.startswith("!")
        text = text.removeprefix("!")
        self.folders_only = text.endswith("/")
        text = text.rstrip("/")
        self.anchored = "/" in text
        parts = segments(text)
        if parts[-1:] == ["**"]:
            parts[-1:] = ["*", "**"] if self.anchored else ["*"]
        self.tests = [None if part == "**" else _name_test(part) for part in parts]

    def passes_through(self, names: Sequence[str]) -> bool:
        floats = self.tests[:1] == [None]  # `**/a/b` passes through every folder named a
        return any(
            all(test and test(name) for test, name in zip(self.tests[floats:], names[start:]))
            for start in range(len(names) if floats else 1)
        )

    def match(self, names: Sequence[str], depth: int, folder: bool) -> bool:
        if not self.tests or (self.folders_only and not folder):
            return False
        last = self.tests[-1]
        if last is not None and not last(names[depth - 1]):
            return False
        if not self.anchored:
            return True
        reached = {0}
        for test in self.tests:
            if test is None:
                reached = set(range(min(reached), depth + 1))
            else:
                reached = {at + 1 for at in reached if at < depth and test(names[at])}
                if not reached:
                    return False
        return depth in reached


def _name_test(segment: str) -> Callable[[str], bool]:
    if WILDCARDS.isdisjoint(segment.replace("\\*", "")):
        return segment.replace("\\*", "*").__eq__
    if segment[0] == "*" and WILDCARDS.isdisjoint(suffix := segment[1:]):
        return lambda name: name.endswith(suffix) and name != ".."
    if segment[-1] == "*" and WILDCARDS.isdisjoint(prefix := segment[:-1]):
        return lambda name: name.startswith(prefix) and name != ".."
    return lambda name: name != ".." and _fnmatch(name, segment)


def _fnmatch(name: str, segment: str) -> bool:
    import fnmatch
    import re

    # fnmatch has no backslash escapes, and spells `[^a]` as `[!a]`.
    plain = re.sub(r"\\([*?[])|\\(.)", lambda m: f"[{m[1]}]" if m[1] else m[2], segment)
    return fnmatch.fnmatchcase(name, plain.replace("[^", "[!"))
