"""Replaces a file whole or not at all."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO


class Draft:
    """A new file beside `path`, which takes its place if the `with` block ends well.

    A link at `path` is replaced, not followed. The umask narrows `mode`.
    """

    def __init__(self, path: str, mode: int = 0o666) -> None:
        self._path, self._mode = path, mode
        self._draft = os.path.join(os.path.dirname(path), f".packs-draft-{os.urandom(6).hex()}")

    def __enter__(self) -> IO[bytes]:
        self._file = open(
            self._draft, "xb", opener=lambda path, flags: os.open(path, flags, self._mode)
        )
        return self._file

    def __exit__(self, fault: object, *_: object) -> None:
        try:
            self._file.close()
            if not fault:
                os.replace(self._draft, self._path)
        finally:
            if os.path.lexists(self._draft):
                os.remove(self._draft)
