"""The installed targets and packs."""

from __future__ import annotations

import glob
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pluggy

from agentpacks.engine import hookspecs
from agentpacks.engine.errors import InputError, suggest
from agentpacks.engine.target import Target


@cache
def manager() -> pluggy.PluginManager:
    plugins = pluggy.PluginManager("packs")
    plugins.add_hookspecs(hookspecs)
    for name, place in _entry_points():
        if not plugins.has_plugin(name):
            module, _, attribute = place.partition(":")
            found = import_module(module)
            plugins.register(attrgetter(attribute)(found) if attribute else found, name)
    return plugins


def _entry_points() -> Iterator[tuple[str, str]]:
    """Read here, because `importlib.metadata` would take a fifth of a small render's time."""
    for folder in filter(os.path.isdir, map(os.path.abspath, sys.path)):
        for record in glob.glob(os.path.join(glob.escape(folder), "*-info", "entry_points.txt")):
            with open(record, encoding="utf-8", errors="replace") as file:
                group = f"\n{file.read()}".partition("\n[packs]")[2].partition("\n[")[0]
            yield from re.findall(r"(?m)^\s*([^#\s=][^=\n]*?) *= *([\w.:]+)", group)


@cache
def targets() -> dict[str, Target]:
    found = (target for group in manager().hook.packs_targets() for target in group)
    return {target.name: target for target in sorted(found, key=lambda target: target.name)}


def target(name: str) -> Target:
    known = targets()
    if name not in known:
        raise InputError(f"Unknown target {name!r}. {suggest(name, known)}")
    return known[name]


@cache
def pack_folders() -> dict[str, Path]:
    return {folder.name: folder for group in manager().hook.packs_folders() for folder in group}


def default_packs() -> list[str]:
    return [name for group in manager().hook.packs_defaults() for name in group]
