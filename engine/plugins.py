"""The installed targets and packs."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import pluggy

from agentpacks.engine import hookspecs
from agentpacks.engine.errors import InputError, suggest
from agentpacks.engine.target import Target


@cache
def manager() -> pluggy.PluginManager:
    plugins = pluggy.PluginManager("packs")
    plugins.add_hookspecs(hookspecs)
    plugins.load_setuptools_entrypoints("packs")
    return plugins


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
