"""The columns of `packs test`: Claude Code with the mod, and with settings hooks alone."""

from __future__ import annotations

import re
import shlex

from agentpacks.engine.target import Target
from agentpacks.engine.testing.conversation import Call, Json, Native
from agentpacks.engine.testing.driver import Driver, Session, find_program
from agentpacks.engine.testing.stage import Stage
from agentpacks.targets.claude.plugin import HOOKS_LIMITS
from agentpacks.targets.claude.wire.todos import native_list
from agentpacks.targets.claude.wire.tools import TABLE, mcp_name, names_of

_REQUIRED: dict[str, Json] = {
    "agent": {"description": "Delegate", "run_in_background": False},
    "fetch": {"prompt": "Summarise it."},
    "grep": {"output_mode": "content"},
}
_WRAPPED = re.compile(r".*? && eval (.*?)(?: \\?< /dev/null)? && pwd -P >\| [^\n]+", re.DOTALL)


class ClaudeDriver(Driver):
    def __init__(self, target: Target, live: bool, mod: bool) -> None:
        super().__init__(target, "claude" if mod else "claude-hooks", live)
        self.mod = mod
        if not mod:
            self.limits |= HOOKS_LIMITS

    def encode(self, call: Call) -> Native:
        if call.tool == "mcp":
            return Native(mcp_name(call.server, call.method), call.input)
        name, given = names_of(call.tool)[0], {**_REQUIRED.get(call.tool, {}), **call.input}
        if call.tool == "todo":
            given["todos"] = native_list(given["todos"])
        return Native(name, TABLE.encode(name, given))

    def open(self, stage: Stage) -> Session:
        from agentpacks.targets.claude.live import LiveSession
        from agentpacks.targets.claude.simulated import SimulatedSession

        return LiveSession(stage, self.mod) if self.live else SimulatedSession(stage, self.mod)

    def check(self) -> None:
        if self.live:
            program()

    def shell_line(self, script: str) -> str | None:
        if match := _WRAPPED.fullmatch(script):
            return " ".join(shlex.split(match[1]))
        # A wrapper of another form may hold a stubbed line, which must not run.
        return None if script.endswith(" env") or "SNAPSHOT_FILE" in script else script


def program() -> str:
    return find_program("Claude Code", ("CLAUDE_BIN",), "claude")
