"""The lines of `packs doctor` for this host."""

from __future__ import annotations

import json
import shutil
import subprocess

from agentpacks.engine.render.bundle import Bundle
from agentpacks.engine.target import Finding
from agentpacks.targets.opencode.drivers import installed, version_of
from agentpacks.targets.opencode.shadows import shadows

OLDEST = (1, 18, 29)  # the first to load a plugin that 2.x loads too


def diagnose(bundle: Bundle, folder: str) -> list[Finding]:
    shadowed = [Finding(text, "note", fix) for text, fix in shadows(bundle, folder, rendered=True)]
    return [_host(), _runtime(bundle), *shadowed]


def _host() -> Finding:
    if not (program := installed()):
        return Finding("OpenCode is not on PATH.", "note", "Install it, or set OPENCODE_BIN.")
    if not (version := version_of(program)):
        return Finding(f"`{program} --version` failed.", "fault", "Install OpenCode again.")
    if tuple(map(int, version.split("."))) < OLDEST:
        fix = f"Upgrade to {'.'.join(map(str, OLDEST))} or later."
        return Finding(f"OpenCode {version} cannot load the plugin.", "fault", fix)
    return Finding(f"OpenCode {version}")


def _runtime(bundle: Bundle) -> Finding:
    """Asks for the instructions as the plugin does, which changes nothing."""
    root = bundle.scope.root
    if not (python := shutil.which("python3") or shutil.which("python")):
        return Finding("There is no python3 on PATH.", "fault", "Install Python 3.9 or later.")
    message = {"hook": "instructions", "session": "", "root": "", "agent": "", "cwd": str(root)}
    command = [python, "-I", "-S", str(root / bundle.scope.store / "run.py"), "--serve", "opencode"]
    line = json.dumps({"id": 1, "message": message}) + "\n"
    try:
        done = subprocess.run(command, input=line, capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        notes = [json.loads(text) for text in done.stdout.splitlines() if text.startswith("{")]
        if any("reply" in note for note in notes):
            return Finding("The runtime answers the plugin's messages.")
        errors = [note["error"] for note in notes if "error" in note]
        cause = (errors or done.stderr.strip().splitlines() or ["it said nothing"])[-1]
    return Finding(f"The runtime does not answer: {cause}", "fault", "Run `packs render`.")
