"""Loads `packs.yaml` and the packs that it chooses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agentpacks.engine import plugins
from agentpacks.engine.model import schema
from agentpacks.engine.model.document import Place, read_yaml, shown
from agentpacks.engine.model.pack import Choice, load_pack
from agentpacks.engine.model.scope import Scope
from agentpacks.engine.model.sources import locate
from agentpacks.engine.model.types import Pack
from agentpacks.engine.model.validate import Report
from agentpacks.engine.runtime.secrets import SECRET_FILES


@dataclass(frozen=True)
class Project:
    scope: Scope
    targets: tuple[str, ...]
    packs: tuple[Pack, ...]  # each after those that it requires
    models: Mapping[str, Mapping[str, str]]
    workspaces: tuple[str, ...]
    place: Place
    report: Report  # compiling adds its own problems, and raises them all together


def load_project(scope: Scope, only: Sequence[str] | None = None) -> Project:
    """`only` loads just these packs and what they require, chosen in `packs.yaml` or not."""
    report = Report()
    config, place = read_config(scope, report)
    entries = config.get("packs", {name: {} for name in plugins.default_packs()})
    loader = _Loader(scope, entries, place.at("packs"), report)
    for name in entries if only is None else only:
        loader.load(name, place.at("packs", name))
    if only and any(pack and pack.spec.get("data") for pack in loader.packs.values()):
        for name in entries:  # the project's own packs may add to those tables
            if name not in plugins.pack_folders():
                loader.load(name, place.at("packs", name))
    targets = schema.as_list(config.get("targets"))
    named = [(name, place.at("targets", at)) for at, name in enumerate(targets)]
    for tier, ids in config.get("models", {}).items():
        named += [(name, place.at("models", tier, name)) for name in ids]
    for name, where in named:
        if name not in plugins.targets():
            report.unknown(where, "target", name, plugins.targets())
    return Project(
        scope=scope,
        targets=tuple(name for name in dict.fromkeys(targets) if name in plugins.targets()),
        packs=tuple(pack for pack in loader.packs.values() if pack),
        models=config.get("models", {}),
        workspaces=_workspaces(scope, config, place.at("workspaces"), report),
        place=place,
        report=report,
    )


def read_config(scope: Scope, report: Report) -> tuple[dict[str, Any], Place]:
    if not scope.config_file.exists():
        if (misnamed := scope.config_file.with_suffix(".yml")).exists():
            report.add(Place(shown(misnamed)), "This file is not read. Rename it to packs.yaml.")
        return {}, Place("")
    data, place = read_yaml(scope.config_file)
    if isinstance(data, dict) and isinstance(data.get("packs", {}), list | None):
        listed = (n if isinstance(n, dict) else {str(n): {}} for n in data["packs"] or ())
        data = {**data, "packs": {name: e for entries in listed for name, e in entries.items()}}
    return report.check(data, schema.PROJECT, place), place


class _Loader:
    def __init__(
        self, scope: Scope, entries: Mapping[str, Any], place: Place, report: Report
    ) -> None:
        self.packs: dict[str, Pack | None] = {}
        self._scope, self._entries, self._place, self._report = scope, entries, place, report
        self._loading: list[str] = []

    def load(self, name: str, asked_at: Place) -> None:
        if name in self._loading:
            circle = " requires ".join([*self._loading[self._loading.index(name) :], name])
            self._report.add(asked_at, f"This is a circle: {circle}. Drop one of them.")
        elif name not in self.packs:
            self._loading.append(name)
            self.packs[name] = self._load(name, asked_at)
            self._loading.pop()

    def _load(self, name: str, asked_at: Place) -> Pack | None:
        place = self._place.at(name) if name in self._entries else asked_at
        choice = Choice(name, self._entries.get(name, {}), place)
        if (
            "path" not in choice.entry
            and name not in plugins.pack_folders()
            and self._report.covers(place)
        ):
            return None  # its source is misspelt, which is reported
        with self._report.catching():
            pack = load_pack(locate(choice, self._scope), choice, self._values(name), self._report)
            for at, required in enumerate(pack.spec.get("requires", ())):
                self.load(required, pack.place.at("requires", at))
            return pack
        return None

    def _values(self, name: str) -> dict[str, Any]:
        return {
            "run": self._scope.run,
            "pack": {"name": name, "dir": self._scope.pack_dir(name)},
            "secret_files": list(SECRET_FILES),
            "rendered_files": [p for t in plugins.targets().values() for p in t.protected],
        }


def _workspaces(
    scope: Scope, config: Mapping[str, Any], place: Place, report: Report
) -> tuple[str, ...]:
    folders: set[str] = set()
    for at, pattern in enumerate(schema.as_list(config.get("workspaces"))):
        parts = pattern.rstrip("/").split("/")
        if scope.user or {"", ".."} & set(parts) or set(parts) == {"."} or "**" in pattern:
            report.add(place.at(at), "Name folders inside a project, as in `services/*`.")
        else:
            found = (path for path in scope.root.glob(pattern.rstrip("/")) if path.is_dir())
            folders |= {scope.relative(path) for path in found if not path.name.startswith(".")}
    return tuple(sorted(folders))
