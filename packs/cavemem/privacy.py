"""What may be stored. All text passes through here before it reaches a file."""

from __future__ import annotations

import os

from agentpacks.engine.runtime.globs import Globs
from agentpacks.engine.runtime.secrets import MASK, is_secret_file, mask, without_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .settings import Settings

LONGEST_TEXT = 200_000
_MARGIN = 2000  # longer than any token that a cut could leave unrecognisable
_WORD_BREAKS = str.maketrans(dict.fromkeys("\"'`=:,;()[]{}<>|&@", " "))


class Privacy:
    def __init__(self, settings: Settings, excluded: Iterable[str], folders: Iterable[str] = ()):
        """The values in the environment files of `folders` are masked wherever they turn up."""
        self._mask = settings.mask_secrets
        home = os.path.expanduser("~").replace("\\", "/")
        patterns = [home + p[1:] if p[:2] == "~/" else p for p in (*settings.excluded, *excluded)]
        self._from_root = Globs(patterns) if patterns else None
        self._whole = Globs(pattern for pattern in patterns if os.path.isabs(pattern))
        known = {text for folder in set(folders) for text in _environment_values(folder)}
        self._known = sorted(known, key=lambda text: (-len(text), text))

    def clean(self, text: str, limit: int = LONGEST_TEXT) -> str:
        """Apply the rules, then cut. Text far past the cut is not read at all."""
        cleaned = self._clean(text[: limit + 2 * _MARGIN])
        if len(text) > limit + 2 * _MARGIN and len(cleaned) < limit + _MARGIN:
            cleaned = self._clean(text)
        return cleaned if len(cleaned) <= limit else cleaned[: limit - 1] + "…"

    def _clean(self, text: str) -> str:
        text = without_private(text)
        if self._mask:
            text = mask(text)
            for known in self._known:
                text = text.replace(known, MASK)
        return text.encode("utf-8", "replace").decode().replace("\0", "\ufffd")

    def clean_data(self, data: Any, name: str = "") -> Any:
        if isinstance(data, dict):
            return {self.clean(key): self.clean_data(item, key) for key, item in data.items()}
        if isinstance(data, list):
            return [self.clean_data(item, name) for item in data]
        if not isinstance(data, str):
            return data
        text = self.clean(data)
        return MASK if self._clean(f'{name}="{text}"').endswith(f'"{MASK}"') else text

    def hides(self, path: str, root: str) -> bool:
        """Whether this path, or the file that it links to, is secret or excluded."""
        full = os.path.join(root, os.path.expanduser(path))
        return self._is_listed(full, root) or self._is_listed(os.path.realpath(full), root)

    def names_hidden_file(self, text: str, root: str) -> bool:
        """For text of unknown form: whether any word of it is the name of such a file."""
        words = set(text.replace('\\"', " ").translate(_WORD_BREAKS).split())
        return any(self._is_listed(os.path.join(root, word), root) for word in words)

    def _is_listed(self, full: str, root: str) -> bool:
        full = os.path.normpath(full)
        inside = full.removeprefix(os.path.join(root, "")).replace("\\", "/")
        if is_secret_file(inside):
            return True
        if self._from_root is None:
            return False
        return self._from_root.match(inside, True) or self._whole.match(
            full.replace("\\", "/"), True
        )


def _environment_values(folder: str) -> list[str]:
    """Each `NAME=value` line, and each value that is too odd to be an ordinary word."""
    found = []
    for line in _environment_lines(folder):
        line = line.strip().removeprefix("export ")
        name, _, value = line.partition("=")
        value = value.split(" #")[0].strip().strip("\"'")
        if value and name.strip().isidentifier():
            found.append(line)
            if len(value) >= (16 if value.isalpha() else 8):
                found.append(value)
    return found


def _environment_lines(folder: str) -> list[str]:
    lines: list[str] = []
    try:
        names = [name for name in os.listdir(folder) if ".env" in name and is_secret_file(name)]
    except OSError:
        return lines
    # A named pipe, as password managers mount, would block.
    for path in filter(os.path.isfile, (os.path.join(folder, name) for name in names)):
        try:
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                lines += file.readlines(65_536)
        except OSError:
            continue
    return lines
