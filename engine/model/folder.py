"""A pack's files. Nothing outside its folder can be read through a path or a link."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from agentpacks.engine.errors import InputError, Problem
from agentpacks.engine.model.document import MAX_BYTES, Place, decode, shown
from agentpacks.engine.model.types import Content

MAX_FILE_BYTES = 10 * MAX_BYTES
MAX_FILES = 100_000
LITTER = frozenset((".git", "__pycache__", ".DS_Store", "Thumbs.db", "node_modules", ".venv"))


class PackFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._prefix = os.path.join(self.path, "")
        self._shown = os.path.join(shown(self.path), "")
        self._seen = 0

    def shown(self, name: str) -> str:
        return self._shown + name

    def named(self, name: str, place: Place) -> str:
        """Check a file name that the pack's author wrote."""
        real = os.path.realpath(self._prefix + name.replace("\0", ""))
        if os.path.isabs(name) or not real.startswith(self._prefix):
            raise InputError(place.problem(f"{name} is outside the pack. Move it into its folder."))
        if not os.path.isfile(real):
            raise InputError(place.problem(f"There is no file {self.shown(name)}. Check the name."))
        return real[len(self._prefix) :]

    def read(self, name: str) -> Content:
        """`name` comes from `named` or `walk`."""
        try:
            descriptor = os.open(self._prefix + name, os.O_RDONLY | getattr(os, "O_BINARY", 0))
            try:
                found = os.fstat(descriptor)
                if found.st_size > MAX_FILE_BYTES:
                    raise OSError(0, f"it is over {MAX_FILE_BYTES // 10**6} MB")
                return Content(os.read(descriptor, found.st_size), bool(found.st_mode & 0o100))
            finally:
                os.close(descriptor)
        except OSError as fault:
            raise self._refusal(name, f"It cannot be read: {fault.strerror}.") from None

    def text(self, name: str) -> str:
        return decode(self.read(name).data, self.shown(name))

    def walk(self, top: str = "", enter: Callable[[str], bool] = bool) -> Iterator[str]:
        """The files beneath a folder, in name order, through the subfolders that `enter` takes."""
        if os.path.isdir(self._prefix + top):
            yield from self._walk(top and top + "/", enter, (self._real(top),))

    def _walk(
        self, top: str, enter: Callable[[str], bool], links: tuple[str, ...]
    ) -> Iterator[str]:
        try:
            with os.scandir(self._prefix + top) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as fault:
            raise self._refusal(top, f"It cannot be listed: {fault.strerror}.") from None
        self._seen += len(entries)
        if self._seen > MAX_FILES or top.count("/") > 40:
            raise self._refusal(top, f"A pack has at most {MAX_FILES:,} files, 40 folders deep.")
        for entry in entries:
            name = top + entry.name
            if entry.name in LITTER or (entry.is_dir() and not enter(name)):
                continue
            real = self._real(name) if entry.is_symlink() and enter(name) else ""
            if entry.is_file() and (real or not entry.is_symlink()):
                yield name
            elif entry.is_dir() and real not in links:
                yield from self._walk(name + "/", enter, (*links, real) if real else links)

    def _real(self, name: str) -> str:
        real = os.path.join(os.path.realpath(self._prefix + name), "")
        if not real.startswith(self._prefix):
            raise self._refusal(name, "This link leads out of the pack. Copy the file in instead.")
        return real

    def _refusal(self, name: str, message: str) -> InputError:
        return InputError(Problem(message, self.shown(name)))
