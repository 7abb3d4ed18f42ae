"""Finds the folder behind an entry of `packs.yaml`."""

from __future__ import annotations

import os
from pathlib import Path

from agentpacks.engine import plugins
from agentpacks.engine.errors import InputError, suggest
from agentpacks.engine.model.pack import Choice
from agentpacks.engine.model.scope import Scope
from agentpacks.engine.sharing.pins import Pins


def locate(choice: Choice, scope: Scope, pins: Pins) -> Path:
    if "git" in choice.entry:
        return pins.folder(choice)
    if "ref" in choice.entry:
        raise InputError(choice.place.at("ref").problem("`ref` needs `git`, the repository's URL."))
    if "path" in choice.entry:
        folder = Path(scope.folder, os.path.expanduser(choice.entry["path"]))
        if not scope.folder.exists():  # as before a first `--global` choice: `..` cannot leave it
            folder = folder.resolve()
        if not os.path.isdir(folder):
            message = f"There is no folder {choice.entry['path']}. The path starts at packs.yaml."
            raise InputError(choice.place.at("path").problem(message))
        return folder
    installed = plugins.pack_folders()
    if choice.name not in installed:
        hint = suggest(choice.name, installed)
        message = f"Unknown pack {choice.name!r}. {hint} A pack of your own needs `path` or `git`."
        raise InputError(choice.place.problem(message))
    return installed[choice.name]
