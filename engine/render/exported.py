"""The runtime as a host's plugin carries it, where `.packs/` is not in the project."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from agentpacks.engine.render.bundle import Bundle
from agentpacks.engine.render.plan import File
from agentpacks.engine.render.runtime_files import runtime_plan
from agentpacks.engine.target import Target


def exported_runtime(target: Target, bundle: Bundle, runner: str) -> Iterator[File]:
    """The files of `.packs/`. `runner`, a program on the shell's PATH, stands for `{{ run }}`."""
    program = {**with_runner(bundle.program, bundle.scope.run, runner), "scope": "export"}
    for file in runtime_plan(bundle._replace(program=program), [target]).files:
        if file.path.startswith(store := f"{bundle.scope.store}/"):
            yield file._replace(path=f".packs/{file.path.removeprefix(store)}")


def with_runner(value: Any, old: str, new: str) -> Any:
    """Texts name the plugin's runner. Conditions are indexed, and stay as they are."""
    if isinstance(value, Mapping):
        return {k: v if k == "when" else with_runner(v, old, new) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [with_runner(item, old, new) for item in value]
    return value.replace(old, new) if isinstance(value, str) else value
