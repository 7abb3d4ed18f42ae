"""Watches calls that name SPEC.md, in a build or not."""

from __future__ import annotations

from agentpacks.engine.runtime.api import BadInput, Context, Event

from .gate.calls import Call
from .spec import file, lint

KEEP = "SPEC.md exists, and /ck:spec never replaces it. Offer to amend it instead."


def before(event: Event, ctx: Context) -> dict[str, str] | None:
    if event.tool == "write" and ctx.state["keep_spec"] and Call(event, ctx).edits_spec:
        return {"deny": KEEP}
    if not ctx.state["has_spec"] and file.read_or_empty(file.path_in(ctx.root)).is_ours():
        ctx.state["has_spec"] = True  # so that a write which leaves no trace of it is answered
    return None


def after(event: Event, ctx: Context) -> dict[str, str] | None:
    call = Call(event, ctx)
    if not call.may_edit_spec or (event.ok is False and not event.command):
        return None
    try:
        spec = file.read(file.path_in(ctx.root))
    except BadInput as fault:
        return {"context": str(fault)} if ctx.state["has_spec"] else None
    if not (spec.is_ours() or ctx.state["has_spec"]) or not (errors := lint.errors(spec)):
        return None
    found = lint.report(file.NAME, errors, 20)
    return {"context": f"SPEC.md is now broken. Repair it before you go on:\n{found}"}
