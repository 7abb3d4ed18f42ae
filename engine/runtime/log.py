"""The record that `packs log` and `packs doctor` read. It holds no prompt and no output."""

from __future__ import annotations

import os
import time

from agentpacks.engine.runtime import places, quickjson, secrets
from agentpacks.engine.runtime.state import open_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from agentpacks.engine.runtime.case import Case

MAX_BYTES = 2_000_000  # then it becomes the one older file that is kept
MAX_TEXT = 300


def path_for(root: str) -> str:
    return os.path.join(places.project_state(root), "log.jsonl")


def record(case: Case) -> None:
    event, outcome, about = case.event, case.outcome, _about(case)
    withheld = [event.prompt, event.added, event.output, event.command * (about != event.command)]
    entry = {
        "time": round(time.time(), 3),
        "host": case.runtime.host.name,
        "scope": case.program.scope,
        "session": event.session,
        "agent": event.agent,
        "on": event.on,
        "id": event.id,
        "tool": event.tool,
        "about": _safe(about),
        "decision": outcome.decision,
        "reason": _safe(outcome.reason, withheld),
        "rules": [
            {**rule, "why": _safe(rule["why"], withheld)} if case.errors and "why" in rule else rule
            for rule in outcome.trace
        ],
        "errors": [_safe(f"{what} failed: {cause}", withheld) for what, cause in case.errors],
    }
    append(case.root, entry)


def record_error(root: str, text: str) -> None:
    append(root, {"time": round(time.time(), 3), "on": "error", "errors": [_safe(text)]})


def _about(case: Case) -> str:
    event = case.event
    if not event.command:
        return " ".join(event.paths) or event.url or event.name or event.source
    commands = case.subjects.commands
    paths = [path for command in commands[:100] for path, _ in command.files[:100]]
    if len(commands) > 100 or any(map(secrets.is_secret_file, paths)):
        # The line may hold what it writes to that file.
        return " ".join([*(command.program for command in commands[:100]), "...", *paths])
    before, document, _ = event.command.partition("<<")  # what follows is a file's content
    before = secrets.redact(before[: MAX_TEXT * 20], secrets.environment_values(case.root))
    return f"{before}<< ..." if document else before


def _safe(text: str, withheld: Iterable[str] = ()) -> str:
    """A reason or an error may quote what the log leaves out."""
    for quoted in withheld:
        while len(quoted) > 8 and (at := text.find(quoted[:40], 0, MAX_TEXT * 20)) >= 0:
            text = f"{text[:at]}...{text[at + len(quoted) :]}"
    # Masking sees well past the cut, so that the cut cannot hide a secret from it.
    return secrets.redact(text[: MAX_TEXT * 20])[:MAX_TEXT]


def append(root: str, entry: dict[str, Any]) -> None:
    path = path_for(root)
    descriptor = open_private(path, os.O_WRONLY | os.O_APPEND)
    try:
        os.write(descriptor, quickjson.dumps(entry).encode() + b"\n")
        full = os.fstat(descriptor).st_size > MAX_BYTES
    finally:
        os.close(descriptor)
    if full and os.path.getsize(path) > MAX_BYTES:  # unless another process has just moved it
        os.replace(path, path + ".1")


def read(root: str) -> list[dict[str, Any]]:
    """Oldest first."""
    entries = []
    for path in (path_for(root) + ".1", path_for(root)):
        if os.path.exists(path):
            with open(path, "rb") as file:
                entries += parse(file)
    return entries


def parse(lines: Iterable[bytes]) -> list[dict[str, Any]]:
    entries = []
    for line in lines:
        try:
            entries.append(quickjson.loads(line))
        except ValueError:  # cut short by a full disk or a kill
            continue
    return entries
