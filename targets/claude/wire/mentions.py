"""The files that `@` in a prompt makes the host attach. No hook fires for them."""

from __future__ import annotations

import os
import re

_MENTION = re.compile(r'(?<![^\s\ufeff。、？！])@(?="([^"]+)"|(\S+))')
_TO_LAST_WORD = re.compile(r".*[A-Za-z0-9_]")


def mentioned_files(text: str, cwd: str) -> list[str]:
    names = (quoted or _trimmed(bare) for quoted, bare in _MENTION.findall(text))
    paths = (os.path.join(cwd, _at_home(name.partition("#")[0])) for name in names)
    return [path for path in dict.fromkeys(map(os.path.normpath, paths)) if os.path.isfile(path)]


def _trimmed(name: str) -> str:
    match = _TO_LAST_WORD.match(name)
    return match[0] if match else ""


def _at_home(name: str) -> str:
    return os.path.expanduser("~") + name[1:] if name.startswith("~/") else name
