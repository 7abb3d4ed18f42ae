"""Sets the stage for a scenario: a fresh project with its pack rendered."""

from __future__ import annotations

import json
import os
import tempfile
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

from agentpacks.engine.errors import InputError, Problem
from agentpacks.engine.model.document import shown
from agentpacks.engine.model.project import load_project
from agentpacks.engine.model.scope import Scope
from agentpacks.engine.model.validate import Report
from agentpacks.engine.render import pipeline
from agentpacks.engine.render.bundle import Bundle
from agentpacks.engine.render.compile import compile_bundle
from agentpacks.engine.testing.conversation import Json
from agentpacks.engine.testing.driver import Driver
from agentpacks.engine.testing.process import HostError
from agentpacks.engine.testing.scenario import Scenario
from agentpacks.engine.testing.stage import Stage


class Workshop:
    """Keeps what scenarios can share: compiled packs, and the runtime's bytecode."""

    def __init__(self) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="packs-", ignore_cleanup_errors=True)
        self._folder = Path(self._temporary.name).resolve()
        self._bundles: dict[tuple[str, tuple[str, ...]], Bundle] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._temporary.cleanup()

    def prepare(self, scenarios: Iterable[Scenario]) -> None:
        """Raise InputError, before anything is played, for every wrong pack or option."""
        report = Report()
        for scenario in scenarios:
            with report.catching():
                self._bundle(scenario)
        report.raise_any()

    def _bundle(self, scenario: Scenario) -> Bundle:
        config, names = _config(scenario), (*scenario.packs, scenario.pack)
        scope = Scope(self._folder)
        with self._lock:
            if (config, names) not in self._bundles:
                scope.config_file.write_text(config, encoding="utf-8")
                try:
                    self._bundles[config, names] = compile_bundle(load_project(scope, only=names))
                except InputError as error:
                    problems = (_blame(p, scenario, scope) for p in error.problems)
                    raise InputError(*problems) from None
            return self._bundles[config, names]

    @contextmanager
    def stage(self, scenario: Scenario, driver: Driver) -> Iterator[Stage]:
        with tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as folder:
            project = Path(folder, "project")
            project.mkdir()
            with Stage(driver, project, Path(folder, "home")) as stage:
                stage.bundle = replace(self._bundle(scenario), scope=Scope(project))
                stage.env |= scenario.env
                stage.write(scenario.files)
                for program, result in scenario.programs.items():
                    stage.stub(program, result)
                pipeline.render_bundle(stage.bundle, [driver.target])
                self._share_bytecode(stage)
                if scenario.git:
                    _commit(stage)
                yield stage

    def _share_bytecode(self, stage: Stage) -> None:
        """Compiling the runtime would take most of an offline scenario's time.

        The launcher caches bytecode under the source's path and trusts it by the source's date.
        So the paths are joined by a link, and each date is made from the file's content.
        """
        store, shared = stage.project / ".packs", self._folder / "bytecode"
        for source in store.rglob("*.py"):
            date = zlib.crc32(source.read_bytes()) >> 2
            os.utime(source, (date, date))
        own = stage.home / ".cache" / "packs" / "bytecode" / store.relative_to(store.anchor)
        shared.mkdir(exist_ok=True)
        own.parent.mkdir(parents=True, exist_ok=True)
        own.symlink_to(shared)


def _config(scenario: Scenario) -> str:
    """A `packs.yaml`. The project's own options are left out, since scenarios assume defaults."""
    name, folder, others = scenario.subject
    packs: Json = {other: {"path": str(path)} for other, path in {**others, name: folder}.items()}
    for other, entry in scenario.packs.items():
        place = {"path": str(folder / entry["path"])} if "path" in entry else {}
        packs[other] = {**({} if "git" in entry else packs.get(other, {})), **entry, **place}
    packs[name]["options"] = {**packs[name].get("options", {}), **scenario.options}
    return json.dumps({"packs": packs}, ensure_ascii=False)


def _blame(problem: Problem, scenario: Scenario, scope: Scope) -> Problem:
    """What is wrong in the `packs.yaml` that we wrote came from the scenario."""
    if problem.file != shown(scope.config_file):
        return problem
    keys = problem.key.removeprefix(f"packs.{scenario.pack}").split(".")
    return scenario.place.at(*filter(None, keys)).problem(problem.message)


def _commit(stage: Stage) -> None:
    for words in ("init -q -b main", "add -A", "commit -qm Start"):
        if (done := stage.run(["git", *words.split()])).returncode:
            raise HostError(f"`git {words}` failed: {done.stderr.strip()}")
