"""`/workflow`: the user's way to see, set or leave a workflow's state."""

from __future__ import annotations

from agentpacks.engine.runtime.api import BadInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentpacks.engine.runtime.case import Case

COMMAND = "workflow"
OFF = "off"


def steer(case: Case, words: list[str]) -> str:
    """Takes nothing, NAME, NAME STATE, or just STATE where only one workflow has it."""
    workflows = {key: spec for key, spec in case.program.workflows.items() if case.allows(spec)}
    words = [OFF if word.lower() == "leave" else word.lower() for word in words]
    named = [key for key in workflows if words and words[0] in (key.lower(), _short(key).lower())]
    if named:
        words = words[1:]
    keys = named or list(workflows)
    if not words:
        return "\n".join(_describe(case, key) for key in keys) or "There are no workflows."
    moves = [
        (key, state)
        for key in keys
        for state in (*workflows[key]["states"], OFF)
        if [state.lower()] == words
    ]
    if len(moves) > 1:
        moves = [(key, state) for key, state in moves if case.values.get(key) != state]
    if len(moves) != 1:
        listed = "\n".join(_describe(case, key) for key in keys)
        raise BadInput(f"Type /workflow NAME STATE, or /workflow NAME {OFF} to leave.\n{listed}")
    case.values.set(*moves[0])
    return _describe(case, moves[0][0])


def _short(key: str) -> str:
    return key.partition(".")[2]


def _describe(case: Case, key: str) -> str:
    workflows = case.program.workflows
    name = _short(key) if [*map(_short, workflows)].count(_short(key)) == 1 else key
    return f"{name}: {case.values.get(key)} (states: {', '.join(workflows[key]['states'])})"
