"""The runtime's log and state, read from a stage's home folder."""

from __future__ import annotations

import os
from pathlib import Path

from agentpacks.engine.runtime import log as runtime_log
from agentpacks.engine.runtime import places
from agentpacks.engine.runtime.core import Runtime
from agentpacks.engine.runtime.personal import Choices
from agentpacks.engine.runtime.program import Program
from agentpacks.engine.runtime.state import Store, Values
from agentpacks.engine.testing.conversation import Json
from agentpacks.engine.testing.stage import Stage


def log(stage: Stage) -> list[Json]:
    path = _on(stage, runtime_log.path_for(str(stage.project)))
    return runtime_log.parse(path.read_bytes().splitlines()) if path.exists() else []


def errors(stage: Stage) -> list[str]:
    return list(dict.fromkeys(error for entry in log(stage) for error in entry.get("errors", ())))


def state(stage: Stage, session: str) -> Json:
    """Every value that the main thread of a session has, by "PACK.NAME"."""
    program = Program.load(str(stage.project / ".packs"))
    ours = Runtime(program).open_store(session, str(stage.project))._paths
    store = Store({scope: str(_on(stage, path)) for scope, path in ours.items()}, {}, dry=True)
    personal = [stage.home / ".config/packs/local.json", stage.project / "packs.local.json"]
    values = Values(store, Choices(program, list(map(str, personal))).state, agent_id="")
    return {key: values.get(key) for key in program.state}


def _on(stage: Stage, path: str) -> Path:
    """Where the stage keeps the state file that this process would keep at `path`."""
    home = Path(stage.env.get("XDG_STATE_HOME") or stage.home / ".local" / "state")
    return home / "packs" / os.path.relpath(path, places.state_home())
