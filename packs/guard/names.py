"""Tells secret files and heavy folders by the pack's options."""

from __future__ import annotations

import os
import re
from functools import cache

from agentpacks.engine.runtime.globs import Globs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentpacks.engine.runtime.api import Context


def is_secret(path: str, ctx: Context) -> bool:
    """By its name or, for a link, by its target's. `path` is absolute."""
    if os.path.islink(path) and _listed("secret_files", os.path.realpath(path), ctx):
        return True
    return _listed("secret_files", path, ctx)


def is_heavy(folder: str, ctx: Context) -> bool:
    return _listed("heavy_folders", folder, ctx, is_dir=True)


def _listed(option: str, path: str, ctx: Context, is_dir: bool = False) -> bool:
    patterns = (*ctx.options[option], *ctx.options[f"more_{option}"])
    if not any(map(_last_names(patterns).match, path.split(os.sep))):
        return False
    home = os.path.join(os.path.expanduser("~"), "")
    in_project, at_home = _globs(patterns)
    if path.startswith(home) and at_home.match(path[len(home) :].replace(os.sep, "/"), is_dir):
        return True
    root = os.path.join(ctx.root, "")
    relative = path[len(root) :] if path.startswith(root) else "../" + path
    return in_project.match(relative.replace(os.sep, "/"), is_dir)


@cache
def _globs(patterns: tuple[str, ...]) -> tuple[Globs, Globs]:
    at_home = [p.replace("~/", "/", 1) for p in patterns if p.startswith(("~/", "!~/"))]
    return Globs(patterns), Globs(at_home)


@cache
def _last_names(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Rules out most of a big tree quickly: a listed path has a name that ends some pattern."""
    import fnmatch

    names = (p.rstrip("/").rpartition("/")[2] for p in patterns if not p.startswith("!"))
    loose = (re.sub(r"\\.|\[.*\]", "*", name) for name in names)
    return re.compile("|".join(map(fnmatch.translate, loose)), re.IGNORECASE)


def absolute(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path)))
