import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hosts import pinned


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(pinned, "CACHE", tmp_path)
    for pin in pinned.PINS[:-1]:
        monkeypatch.delenv(pin.variable, raising=False)
    return tmp_path


def place(pin, version):
    (pin.home / pin.inside).mkdir(parents=True, exist_ok=True)
    (pin.home / "package.json").write_text(json.dumps({"version": version}))


def test_only_the_pinned_version_counts_and_a_users_own_host_is_kept(cache, monkeypatch):
    right, stale, own, *absent = pinned.PINS
    place(right, right.version)
    place(stale, "0.0.1")
    place(own, own.version)
    monkeypatch.setenv(own.variable, "/my/host")
    assert pinned.missing() == [stale, *absent]
    assert pinned.environment() == {right.variable: str(right.home / right.inside)}


@pytest.mark.slow
@pytest.mark.parametrize(("ci", "outcome"), [("", "1 skipped"), ("true", "1 error")])
def test_a_missing_host_is_a_skip_at_home_and_a_failure_in_ci(cache, ci, outcome):
    (cache / "test_it.py").write_text("import pytest\n@pytest.mark.live\ndef test_it(): pass\n")
    env = {"CI": ci, "PACKS_HOSTS": str(cache), "PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "hosts.plugin"]
    ran = subprocess.run(command, cwd=cache, env={**os.environ, **env}, capture_output=True)
    assert outcome in ran.stdout.decode()
