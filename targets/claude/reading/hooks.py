"""Hooks, as rules with the `hook` action. What only Claude Code can run is kept for it alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from agentpacks.engine.errors import InputError, Problem
from agentpacks.engine.importing.source import Foreign
from agentpacks.engine.model import schema
from agentpacks.engine.model.document import Place, shown
from agentpacks.engine.model.items import map_text
from agentpacks.engine.model.validate import Report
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
                _add_handler(pack, event, matcher, map_text(handler, relocate), file)


def _objects(value: Any, file: Path, key: str) -> list[Json]:
    if not isinstance(value, list) or not all(isinstance(member, dict) for member in value):
        raise InputError(Problem("It must be a list of objects.", shown(file), key=key))
    return value


def _add_handler(pack: Foreign, event: str, matcher: str, handler: Json, file: Path) -> None:
    when = _condition(event, handler)
    is_alike = event in _ALIKE or bool(handler.get("async") or handler.get("asyncRewake"))
    if is_alike or when is None:
        own = pack.spec.setdefault("hosts", {}).setdefault("claude", {}).setdefault("hooks", {})
        group = {"matcher": matcher, "hooks": [handler]}
        own.setdefault(event, []).append({key: value for key, value in group.items() if value})
    if when is None:
        kind = f" of type {handler['type']}" if handler.get("type", "command") != "command" else ""
        owner = pack.name and f" of {pack.name}"
        pack.tree.source.note(f"Only Claude Code runs the {event} hook{kind}{owner}.")
        return
    hook = _hook(event, matcher, handler, file)
    if is_alike:
        hook["elsewhere"] = True
    words = " ".join(map(str, (hook["command"], *hook.get("args", ()))))
    name = (_SCRIPT.findall(words) or [re.sub("(?<=.)(?=[A-Z])", "-", event).lower()])[-1]
    if event != "PostCompact" and (event != "SessionStart" or listed_names(matcher) != ["compact"]):
        _add_once(pack, name, _rule(event, hook, when, bool(handler.get("async"))))
    if event == "PostCompact" or (event == "SessionStart" and matches(matcher, "compact")):
        _add_after_compaction(pack, name, hook)


def _condition(event: str, handler: Json) -> Json | None:
    """Its `if`; None if no rule can stand for this hook."""
    is_script = handler.get("type", "command") == "command" and "command" in handler
    # A PermissionRequest hook's answers are for the host's own dialog.
    has_event = event in (*EVENTS, *_ALIKE) and event != "PermissionRequest"
    if not (is_script and has_event) or handler.get("shell", "bash") != "bash":
        return None
    if not handler.get("if"):
        return {}
    return permissions.condition(str(handler["if"])) if "Tool" in event else None


def _hook(event: str, matcher: str, handler: Json, file: Path) -> Json:
    keys = ("command", "args", "shell", "onFailure")
    hook: Json = {key: handler[key] for key in keys if key in handler} | {"event": event}
    if matcher.strip() not in ("", "*", ".*"):
        hook["matcher"] = matcher
    seconds = handler.get("timeout") or _SECONDS.get(event, _USUAL_SECONDS)
    is_number = isinstance(seconds, int | float)  # and some people write milliseconds
    hook["timeout"] = min(seconds, schema.SECONDS["max"]) if is_number else seconds
    report = Report()
    hook = report.check(hook, schema.HOOK["schema"], Place(shown(file), ("hooks", event)))
    report.raise_any()
    return hook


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
