"""What `packs doctor` can tell of Claude Code without starting a session."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentpacks.engine.errors import PacksError
from agentpacks.engine.render.bundle import Bundle
from agentpacks.engine.render.jsonc import Document
from agentpacks.engine.target import Finding
from agentpacks.targets.claude.bindings import Bindings
from agentpacks.targets.claude.driver import program
from agentpacks.targets.claude.items import exposing_packs
from agentpacks.targets.claude.plan import PLAIN_JSON, ignored_settings, shadowed
from agentpacks.targets.claude.site import SHIM, Site

_FIRST_WITH_MODS = (2, 1, 287)


def diagnose(bundle: Bundle) -> list[Finding]:
    findings = [_version()]
    if Bindings(bundle, Site.of(bundle.scope)).needed:
        findings += [_event(bundle), *_settings(bundle), *_config_folder(bundle)]
    fix = "Rename or remove one of the two."
    return findings + [Finding(text, "note", fix) for text in shadowed(bundle)]


def _version() -> Finding:
    try:
        # Its own home, so that asking changes nothing of the user's.
        with tempfile.TemporaryDirectory() as home:
            env = {"HOME": home, "PATH": os.environ.get("PATH", os.defpath)}
            said = _run([program(), "--version"], env).stdout
    except (PacksError, OSError, subprocess.TimeoutExpired) as error:
        return Finding(str(error), "note")
    if not (found := re.search(r"(\d+)\.(\d+)\.(\d+)", said)):
        return Finding("`claude --version` gave no version.", "note")
    if tuple(map(int, found.groups())) < _FIRST_WITH_MODS:
        text = f"Claude Code {found[0]} has no mods, so each event starts a process."
        return Finding(text, "note", "Run `claude update`.")
    return Finding(f"Claude Code {found[0]}")


def _event(bundle: Bundle) -> Finding:
    """Send an event that no rule hears down the hooks' whole path, with throw-away state."""
    root = bundle.scope.root
    message = {"hook_event_name": "SessionStart", "source": "compact", "cwd": str(root)}
    try:
        with tempfile.TemporaryDirectory() as state:
            env = {**os.environ, "CLAUDE_PROJECT_DIR": str(root), "XDG_STATE_HOME": state}
            command = ["sh", str(root / SHIM / "launch.sh"), "--once", "claude"]
            done = _run(command, env, json.dumps({**message, "session_id": "doctor"}))
        cause = done.stderr.strip() or f"exit code {done.returncode}"
        if not done.returncode:
            return Finding("The rendered launcher answered an event.")
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    fix = "Run `packs render`, and check that `sh` and Python 3.9 or later are on PATH."
    return Finding(f"The rendered launcher did not answer: {cause}", "fault", fix)


def _settings(bundle: Bundle) -> Iterator[Finding]:
    own = bundle.scope.root / ".claude" / "settings.json"
    local = own.with_name("settings.local.json")
    files = {path: _read(path) for path in (local, own, Path.home() / ".claude" / "settings.json")}
    yield from (Finding(text, "fault", PLAIN_JSON) for text in ignored_settings(bundle))
    deciding = next((path for path, data in files.items() if "disableAllHooks" in data), None)
    if deciding and files[deciding]["disableAllHooks"]:
        text = f"{deciding} sets disableAllHooks, so no rule runs."
        yield Finding(text, "fault", "Remove that setting.")
    if "status" in bundle.uses and "statusLine" in files[local]:
        text = f"The statusLine in {local} hides the packs' status."
        yield Finding(text, "note", "Move it to ~/.claude/settings.json, and both are shown.")
    servers = {*exposing_packs(bundle), *(server.name for server in bundle.servers)}
    for path, data in files.items():
        for name in sorted(servers.intersection(data.get("disabledMcpjsonServers") or ())):
            text = f"The MCP server {name} is switched off in {path}."
            yield Finding(text, "note", "Take it out of disabledMcpjsonServers.")


def _config_folder(bundle: Bundle) -> Iterator[Finding]:
    folder = os.environ.get("CLAUDE_CONFIG_DIR")
    if bundle.scope.user and folder and Path(folder) != bundle.scope.root / ".claude":
        text = f"CLAUDE_CONFIG_DIR is {folder}, so Claude Code does not read ~/.claude."
        yield Finding(text, "fault", "Unset it, or render into each project.")


def _read(path: Path) -> dict[str, Any]:
    try:
        data = Document(path.read_bytes(), str(path)).get(())
    except (OSError, PacksError):
        return {}
    return data if isinstance(data, dict) else {}


def _run(
    command: list[str], env: dict[str, str], stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, env=env, input=stdin, capture_output=True, text=True, errors="replace", timeout=30
    )
