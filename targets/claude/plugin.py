"""The entry point. Every `packs` command loads it, so the work is imported only when asked for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from agentpacks.engine.hookspecs import hookimpl
from agentpacks.engine.target import Finding, Target, UserValue

if TYPE_CHECKING:
    from agentpacks.engine.importing.source import Foreign, Source
    from agentpacks.engine.model.scope import Scope
    from agentpacks.engine.render.bundle import Bundle
    from agentpacks.engine.render.plan import Plan
    from agentpacks.engine.testing.driver import Driver

# What holds only where the mod is not loaded, as in an untrusted folder under `claude -p`.
HOOKS_LIMITS = {
    "side-call": "without the mod there is no model to call",
    "failed-output": "without the mod the model gets a failed command's own output",
}


class Claude(Target):
    name = "claude"
    title = "Claude Code"
    wire = "agentpacks.targets.claude.wire"
    takes_settings = True
    protected = (
        "**/.claude/settings.json",
        "**/.claude/settings.local.json",
        "**/.claude/skills/packs-runtime/",
        "**/.claude/skills/*/hooks/hooks.json",  # any other mod could answer in place of ours
        "~/.claude/settings.json",
    )
    limits: ClassVar[Mapping[str, str]] = {
        "compact:notify": "the text goes to the summariser, and the host shows it after /compact",
        "session.end:notify": "the host has closed its screen by then",
        "usage-cost": "transcripts hold no prices, so `usage` has no `cost`",
        "mention-ask": "`ask` refuses an @file, since the host has no question to put there",
        "long-failure": "the host cuts a failed command's output to 10,000 characters, "
        "and keeps no `output_file`",
        "skill-arguments": "in a skill's own text `$1` is the second argument",
        "subfolder": "started below the root it loads no project hooks, "
        "unless the folder is one of the `workspaces`",
        "fork": "a forked session starts with fresh session state",
        "hooks-only": "without the mod there are no side calls, a failed command's output stays, "
        "and a refused @file blocks its whole prompt",
    }

    def folders(self, scope: Scope) -> Sequence[str]:
        if scope.user:
            return (".claude", ".claude.json")
        return (".claude", ".mcp.json", "CLAUDE.md", "*/.claude")

    def plan(self, bundle: Bundle, user_value: UserValue) -> Plan:
        from agentpacks.targets.claude.plan import plan

        made = plan(bundle, user_value)
        if any("hosts" in pack.spec for pack in bundle.packs):
            from agentpacks.targets.claude import own_hooks

            made.entries += own_hooks.entries(bundle)
        return made

    def export(self, bundle: Bundle, name: str) -> Plan:
        from agentpacks.targets.claude.export import export

        return export(self, bundle, name)

    def drivers(self, live: bool) -> Sequence[Driver]:
        from agentpacks.targets.claude.driver import ClaudeDriver

        return [ClaudeDriver(self, live, mod=True), ClaudeDriver(self, live, mod=False)]

    def diagnose(self, bundle: Bundle) -> Sequence[Finding]:
        from agentpacks.targets.claude.diagnose import diagnose

        return diagnose(bundle)


@hookimpl
def packs_targets() -> list[Target]:
    return [Claude()]


@hookimpl(trylast=True)  # other hosts' folders have `skills` and `commands` too
def packs_read(source: Source) -> list[Foreign] | None:
    from agentpacks.targets.claude.reading import read

    return read(source)


@hookimpl
def packs_hook_runner() -> str:
    return "agentpacks.targets.claude.hookscript"
