"""A target from another package, found by its entry point alone."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent / "fourth"
TEAM = Path(__file__).parent / "packs" / "team"

pytestmark = pytest.mark.slow


@pytest.fixture
def packs(project, tmp_path):
    """Runs `packs` with the package installed: on the path, beside the record that pip leaves."""
    about = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]
    record = tmp_path / "site" / "packs_notepad-1.0.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {about['name']}\nVersion: {about['version']}\n")
    points = "".join(f"{name} = {to}\n" for name, to in about["entry-points"]["packs"].items())
    (record / "entry_points.txt").write_text(f"[packs]\n{points}")
    env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(PACKAGE), str(record.parent)])}
    project.write({"packs.yaml": json.dumps({"packs": {"team": {"path": str(TEAM)}}})})

    def run(*words):
        command = [Path(sys.executable).with_name("packs"), *words]
        done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_it_renders_a_hook_that_works_without_the_package(packs, project):
    assert "no status line" in packs("render", "--target", "notepad")
    assert "Ship $1" in (project / ".notepad/commands/ship.md").read_text()
    hook = json.loads((project / ".notepad/hook.json").read_text())["command"]
    event = {"on": "tool.before", "tool": "shell", "input": {"command": "git push -f"}}
    answer = subprocess.check_output(
        hook, shell=True, cwd=project, input=json.dumps(event).encode()
    )
    assert json.loads(answer)["reason"] == "Never force-push. Open a new branch."
    packs("uninstall")
    assert sorted(os.listdir(project)) == [".git", "packs.yaml"]


def test_scenarios_play_on_it_and_show_its_limits(packs):
    cells = json.loads(packs("test", "--target", "notepad", "--json"))
    assert [(cell["status"], *cell["limits"]) for cell in cells] == [
        ("pass",),
        ("limit", "status"),
        ("limit", "subagents"),
        ("pass",),
    ]
