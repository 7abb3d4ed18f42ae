"""Which tasks a spec, or a call that has yet to run, claims to be done."""

from __future__ import annotations

import re

from ..spec import addresses
from ..spec.parser import IN_PROGRESS, TO_DO, Spec
from .calls import Call

_TABLE = "## §T\n"


def in_spec(spec: Spec) -> set[str]:
    """`X`, `✓` and `done` are lint errors, but a reader would take them for `x`."""
    return {task.id for task in spec.items("T") if _is_claim(task.status)}


def _is_claim(status: str) -> bool:
    return status not in (TO_DO, IN_PROGRESS) and bool(
        re.fullmatch(r"(?i)\[?x\]?|[✓✔✅☑]\ufe0f?|done|completed?", status)
    )


def in_call(call: Call, spec: Spec) -> set[str]:
    """As far as can be told beforehand. What is missed here is seen on disk afterwards."""
    if call.commands:
        runs = [words for words in call.own("status") if "x" in words]
        return {id_ for words in runs for word in words if (id_ := addresses.normal(word))}
    if not call.edits_spec:
        return set()
    given, text = call.event.input, spec.text()
    if call.event.tool == "write":
        return in_spec(Spec(str(given.get("content") or "")))
    if (old := str(given.get("old") or "")) and old in text:
        return in_spec(Spec(text.replace(old, str(given.get("new") or ""))))
    return in_spec(Spec(_TABLE + call.event.added))
