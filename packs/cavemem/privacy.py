"""What may be stored. All text passes through here before it reaches a file."""

from __future__ import annotations

import os

from agentpacks.engine.runtime.globs import Globs
from agentpacks.engine.runtime.secrets import (
    MASK,
    environment_values,
    is_secret_file,
    mask,
    without_private,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .settings import Settings

LONGEST_TEXT = 200_000
_MARGIN = 2000  # longer than any token that a cut could leave unrecognisable
_CODE = {"process.env", "import.meta.env", "Deno.env"}  # not files
_WORD_BREAKS = str.maketrans(dict.fromkeys("\"'`=:,;()[]{}<>|&@", " "))


class Privacy:
    def __init__(self, settings: Settings, excluded: Iterable[str], folders: Iterable[str] = ()):
        """The values in the environment files of `folders` are masked wherever they turn up."""
        self._mask = settings.mask_secrets
        home = os.path.expanduser("~").replace("\\", "/")
        patterns = [home + p[1:] if p[:2] == "~/" else p for p in (*settings.excluded, *excluded)]
        self._from_root = Globs(patterns) if patterns else None
        self._whole = Globs(pattern for pattern in patterns if os.path.isabs(pattern))
        self._known = environment_values(*folders)

    def clean(self, text: str, limit: int = LONGEST_TEXT) -> str:
        """Apply the rules, then cut. Text far past the cut is not read at all."""
        cleaned = self._clean(text[: limit + 2 * _MARGIN])
        if len(text) > limit + 2 * _MARGIN and len(cleaned) < limit + _MARGIN:
            cleaned = self._clean(text)
        return cleaned if len(cleaned) <= limit else cleaned[: limit - 1] + "…"

    def _clean(self, text: str) -> str:
        text = without_private(text)
        if self._mask:
            text = mask(text, self._known)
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
        words = set(text.replace('\\"', " ").translate(_WORD_BREAKS).split()) - _CODE
        return any(self._is_listed(os.path.join(root, word), root) for word in words)

    def quotes_hidden_file(self, output: str, root: str) -> bool:
        """Whether the output says that it quotes such a file, as a search or a diff does."""
        names = []
        for line in output.splitlines():
            if line.startswith(("diff --git ", "+++ ", "--- a/", "==> ")):
                names.append(line.replace(" a/", " ").replace(" b/", " "))
            elif ":" in line and " " not in (name := line.partition(":")[0]):
                names.append(name)
        return self.names_hidden_file(" ".join(names), root)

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


def prints_environment(line: str) -> bool:
    """The environment holds what `.env` does."""
    if not any(word in line for word in ("env", "set", "export", "declare")):
        return False
    from agentpacks.engine.runtime.shell import scan

    for command in scan(line):
        words = [word for word in command.words if not word.startswith("-")]
        if "printenv" in words or "/proc/self/environ" in words:
            return True
        if command.words in (["set"], ["export"], ["export", "-p"], ["declare", "-x"]):
            return True
        if words == ["env"] or (words[-1:] == ["env"] and "exec" in words):  # in a container
            return True
    return False
