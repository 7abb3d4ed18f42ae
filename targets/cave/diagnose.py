"""What `packs doctor` says of Caveman Code."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from agentpacks.engine.render.bundle import Bundle
from agentpacks.engine.target import Finding
from agentpacks.engine.testing.process import HostError
from agentpacks.targets.cave.drivers import live
from agentpacks.targets.cave.plan import SETTINGS_FIX, host_folder, settings_problem
from agentpacks.targets.cave.wire.delegation import user_folder

TESTED = "0.65.2"
_SECONDS = 30


def diagnose(bundle: Bundle) -> list[Finding]:
    folder = bundle.scope.root / host_folder(bundle.scope)
    return [_version(), _event(bundle), *_traps(folder), *_shadows(bundle, folder)]


def _version() -> Finding:
    try:
        # In an empty folder and home, as the host moves files about when it starts.
        with tempfile.TemporaryDirectory() as home:
            env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": home, "PI_OFFLINE": "1"}
            done = _run([*live.program(), "--version"], cwd=home, env=env)
    except (HostError, OSError, subprocess.SubprocessError) as error:
        return Finding(str(error), "note")
    version = (done.stdout + done.stderr).strip().rpartition("\n")[2]
    name = "The stand-in for Caveman Code" if live.stand_in() else "Caveman Code"
    if version == TESTED:
        return Finding(f"{name} {version}")
    return Finding(f"{name} says {version!r}; packs is tested with {TESTED}.", "note")


def _event(bundle: Bundle) -> Finding:
    scope = bundle.scope
    python = shutil.which("python3") or shutil.which("python") or "python3"
    command = [python, "-I", "-S", str(scope.root / scope.store / "run.py"), "--once", "cave"]
    call = {"type": "tool_call", "name": "packs-doctor", "input": {}, "cwd": str(scope.root)}
    try:
        done = _run(command, cwd=str(scope.root), stdin=json.dumps(call))
        cause = done.returncode and (done.stderr.strip().rpartition("\n")[2] or "no message")
    except (OSError, subprocess.SubprocessError) as error:
        cause = str(error)
    if not cause:
        return Finding("A tool call went through the rendered launcher.")
    fix = "Put Python 3.9 or later on PATH as python3, and run `packs render`."
    return Finding(f"The rendered launcher failed: {cause}", "fault", fix)


def _run(
    command: list[str], cwd: str, env: dict[str, str] | None = None, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=cwd, env=env, input=stdin, capture_output=True, text=True, timeout=_SECONDS
    )


def _traps(folder: Path) -> Iterator[Finding]:
    if problem := settings_problem(folder):
        yield Finding(problem, "fault", SETTINGS_FIX)
    for name in ("hooks", "tools"):
        if (path := folder / name).is_dir():
            yield Finding(f"{path} can stop each start of the host for a key press.", "note")
    if (folder / "commands").is_dir() and (folder / "prompts").is_dir():
        yield Finding(f"The host never reads {folder / 'commands'}; use prompts/ instead.", "note")
    if shutil.which("rtk"):
        text = "The host lets rtk rewrite shell lines after the guards have judged them."
        yield Finding(text, "note", 'Set "rtk": {"enabled": false} in settings.json to stop it.')


def _shadows(bundle: Bundle, folder: Path) -> Iterator[Finding]:
    """The host prefers a project's file to the user's file of the same name."""
    project = Path.cwd() / ".cave" if bundle.scope.user else folder
    names = [
        *(f"skills/{skill.name}" for skill in bundle.skills),
        *(f"agents/{agent.name}.md" for agent in bundle.agents),
        *(f"prompts/{command.name}.md" for command in bundle.commands),
    ]
    both = [n for n in names if (project / n).exists() and Path(user_folder(), n).exists()]
    if both:
        yield Finding(f"In both scopes, where the project's wins: {', '.join(both)}.", "note")
