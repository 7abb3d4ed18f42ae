"""Hooks, as rules with the `hook` action. What only Claude Code can run is kept for it alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from agentpacks.engine.errors import InputError, Problem
from agentpacks.engine.importing.source import Foreign
from agentpacks.engine.model.document import shown
from agentpacks.engine.model.items import map_text
from agentpacks.targets.claude.hookscript import check, listed_names, matches
from agentpacks.targets.claude.hookscript.payloads import EVENTS
from agentpacks.targets.claude.reading import permissions

Json = dict[str, Any]

# Other hosts have a likeness of these. Claude Code keeps the real thing.
_ALIKE = ("Notification", "PostCompact")
_MOST_BLOCKS = 8  # the host's own limit for a Stop hook
_SECONDS = {"UserPromptSubmit": 30, "SessionEnd": 10}
_USUAL_SECONDS = 600
_SCRIPT = re.compile(r"([\w-]+)\.(?:py|sh|bash|[cm]?[jt]s|rb|cmd)\b")


def add(
    pack: Foreign, events: Mapping[str, Any], file: Path, relocate: Callable[[str], str]
) -> None:
    for event, groups in events.items():
        for group in _objects(groups, file, f"hooks.{event}"):
            matcher = str(group.get("matcher") or "")
            if fault := check({"matcher": matcher}, ()):
                raise InputError(Problem(fault, shown(file), key=f"hooks.{event}"))
            for handler in _objects(group.get("hooks"), file, f"hooks.{event}.hooks"):
                _add_handler(pack, event, matcher, map_text(handler, relocate))


def _objects(value: Any, file: Path, key: str) -> list[Json]:
    if not isinstance(value, list) or not all(isinstance(member, dict) for member in value):
        raise InputError(Problem("It must be a list of objects.", shown(file), key=key))
    return value


def _add_handler(pack: Foreign, event: str, matcher: str, handler: Json) -> None:
    when = permissions.condition(str(handler["if"])) if handler.get("if") else {}
    kind = handler.get("type", "command")
    is_command = kind == "command" and isinstance(handler.get("command"), str)
    is_portable = (
        is_command
        and event in (*EVENTS, *_ALIKE)
        and event != "PermissionRequest"  # its answers are for the host's own dialog
        and handler.get("shell", "bash") == "bash"
        and when is not None
        and (not when or EVENTS.get(event, "").startswith("tool."))
    )
    is_alike = event in _ALIKE or bool(handler.get("async") or handler.get("asyncRewake"))
    if is_alike or not is_portable:
        own = pack.spec.setdefault("hosts", {}).setdefault("claude", {}).setdefault("hooks", {})
        own.setdefault(event, []).append(
            {**({"matcher": matcher} if matcher else {}), "hooks": [handler]}
        )
    if not is_portable:
        what = f"{event} hook{'' if is_command else f' of type {kind}'}"
        pack.tree.source.note(
            f"Only Claude Code runs the {what}{pack.name and ' of ' + pack.name}."
        )
        return
    hook: Json = {
        key: handler[key] for key in ("command", "args", "shell", "onFailure") if key in handler
    }
    hook |= {
        "event": event,
        "timeout": handler.get("timeout") or _SECONDS.get(event, _USUAL_SECONDS),
    }
    hook |= {"matcher": matcher} if matcher.strip() not in ("", "*", ".*") else {}
    hook |= {"elsewhere": True} if is_alike else {}
    words = " ".join(map(str, (hook["command"], *hook.get("args", ()))))
    name = (_SCRIPT.findall(words) or [re.sub("(?<=.)(?=[A-Z])", "-", event).lower()])[-1]
    if event != "PostCompact" and (event != "SessionStart" or listed_names(matcher) != ["compact"]):
        _add_once(pack, name, _rule(event, hook, when or {}, bool(handler.get("async"))))
    if event == "PostCompact" or (event == "SessionStart" and matches(matcher, "compact")):
        _add_after_compaction(pack, name, hook)


def _add_once(pack: Foreign, name: str, rule: Json) -> None:
    if rule not in pack.spec.get("rules", {}).values():  # the host too runs a repeated hook once
        pack.add("rules", name, rule)


def _rule(event: str, hook: Json, when: Json, in_background: bool) -> Json:
    on = EVENTS[event]
    if (
        on.startswith("tool.")
        and not when
        and (tools := permissions.tools_of(hook.get("matcher", "")))
    ):
        when = {"tool": tools}
    rule: Json = {"on": on, **({"when": when} if when else {}), "hook": hook}
    if in_background:
        rule["background"] = True
    elif on in ("turn.end", "agent.end"):
        rule["limit"] = {"times": _MOST_BLOCKS, "per": ["turn", "agent_id"]}
    return rule


def _add_after_compaction(pack: Foreign, name: str, hook: Json) -> None:
    """No event follows a compaction, so the hook runs at the next prompt or tool result."""
    flag = pack.add("state", f"{name}-due", {"default": False, "hidden": True})
    pack.add("rules", flag, {"on": "compact", "when": {"agent": False}, "set": {flag: True}})
    due = {"agent": False, f"state.{flag}": True}
    rule = {"on": ["prompt", "tool.after"], "when": due, "set": {flag: False}, "hook": dict(hook)}
    pack.add("rules", f"{name}-after-compaction", rule)
