"""Collects the scenarios in a pack's `tests/`. It loads in every pytest run, so keep it light."""

from __future__ import annotations

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("packs").addoption
    add("--packs-live", action="store_true", help="also play scenarios in the real hosts")
    add("--packs-target", action="append", default=[], help="play scenarios on this target alone")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "scenario: a scenario of a pack, on one host")
    config.addinivalue_line("markers", "live: drives a real host")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    in_tests = file_path.suffix.lower() in (".yaml", ".yml") and file_path.parent.name == "tests"
    if in_tests and (file_path.parent.parent / "pack.yaml").is_file():
        from agentpacks.engine.testing.pytest_items import ScenarioFile

        return ScenarioFile.from_parent(parent, path=file_path)
    return None
