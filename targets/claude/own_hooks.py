"""The hooks under `hosts.claude` in a pack, which go into the settings as they are."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import Any

from agentpacks.engine.model import schema
from agentpacks.engine.model.items import map_text
from agentpacks.engine.model.validate import Report
from agentpacks.engine.render.bundle import Bundle
from agentpacks.engine.render.plan import Entry
from agentpacks.targets.claude.hookscript import quote_folders
from agentpacks.targets.claude.site import Site

_GROUP = schema.mapping(
    matcher=schema.TEXT, hooks={"type": "list", "schema": {"type": "dict"}, "required": True}
)
_SETTINGS = {"hooks": {"type": "dict", "valuesrules": {"type": "list", "schema": _GROUP}}}
# One handler of any other type makes the host ignore the whole file, and our guards with it.
_TYPES = ("command", "http", "mcp_tool", "prompt", "agent")


def entries(bundle: Bundle) -> Iterator[Entry]:
    report = Report()
    for pack in bundle.packs:
        place = pack.place.at("hosts", "claude")
        settings = report.check(pack.spec.get("hosts", {}).get("claude"), _SETTINGS, place)
        for event, groups in settings.get("hooks", {}).items():
            for kind in {str(h.get("type")) for g in groups for h in g.get("hooks", ())} - {
                *_TYPES
            }:
                report.unknown(place.at("hooks", event), "type", kind, _TYPES)
            for workspace in ("", *bundle.workspaces):
                site = Site.of(bundle.scope, workspace)
                for group in groups:
                    handlers = [_placed(h, site, pack.name) for h in group.get("hooks", ())]
                    placed = {**group, "hooks": handlers}
                    yield Entry(f"{site.folder}settings.json", ("hooks", event), placed, "append")
    report.raise_any()


def _placed(handler: dict[str, Any], site: Site, pack: str) -> dict[str, Any]:
    """The host gives a plugin's folder only to a plugin."""
    if handler.get("type") != "command" or "CLAUDE_PLUGIN_ROOT" not in str(handler):
        return handler
    rest = {key: value for key, value in handler.items() if key != "args"}
    words = map_text([handler.get("command"), *handler.get("args", ())], shlex.quote)
    line = " ".join(map(str, words)) if "args" in handler else str(handler.get("command"))
    setting = f"export CLAUDE_PLUGIN_ROOT={site.store}/packs/{pack}"
    return {**rest, "command": f"{setting}; {quote_folders(line)}"}
