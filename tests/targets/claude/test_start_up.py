"""A hook is a new process, whose time goes on imports."""

import json
import subprocess

import pytest

from support.launching import PYTHON

SLOW = {"json", "typing", "pathlib", "dataclasses", "subprocess", "sqlite3", "threading"}
CALLS = {"Read": {"file_path": "a.py"}, "Bash": {"command": "cat a.py | wc -l"}}


@pytest.mark.rendered
@pytest.mark.parametrize(
    ("packs", "slow"),
    [("guard, cavemem", {*SLOW, "re", "collections"}), ("caveman, cavecrew, cavekit", SLOW)],
)
def test_a_plain_tool_call_imports_nothing_slow(project, packs, slow):
    project.write({"packs.yaml": f"packs: {{{packs}}}"})
    assert project.packs("render", "-t", "claude").code == 0
    command = [PYTHON, "-I", "-S", "-Ximporttime", ".packs/run.py", "--once", "claude"]
    for tool, given in CALLS.items():
        for event in ("PreToolUse", "PostToolUse"):
            call = {"tool_name": tool, "tool_input": given, "tool_response": {"stdout": "1"}}
            text = json.dumps({"hook_event_name": event, "session_id": "s", **call})
            done = subprocess.run(command, cwd=project, input=text, text=True, capture_output=True)
            imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
            assert done.returncode == 0 and "agentpacks.targets.claude.wire" in imported
            assert not imported & slow, (event, tool)


@pytest.mark.rendered
def test_the_status_line_imports_nothing_slow(project):
    project.write(
        {"packs.yaml": "packs: [cafekit]", "specs/a/spec.json": '{"status": "in_progress"}'}
    )
    assert project.packs("render", "-t", "claude").code == 0
    command = [PYTHON, "-I", "-S", "-Ximporttime", ".packs/run.py", "--once", "claude"]
    for _ in ("asks git", "has git's answer"):
        done = subprocess.run(
            command, cwd=project, input='{"session_id": "s"}', text=True, capture_output=True
        )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "spec a" in done.stdout and not imported & {*SLOW, "re"}
