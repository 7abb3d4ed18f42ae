"""MCP servers."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agentpacks.engine.importing.source import Foreign
from agentpacks.engine.model.document import shown
from agentpacks.engine.model.items import map_text

_CARRIED = {"type", "command", "args", "env", "url", "headers", "description"}


def add(pack: Foreign, configs: Mapping[str, Any], file: Path, env: Mapping[str, str]) -> list[str]:
    """The names of those that were carried over. A program among them also gets `env`."""
    carried = []
    for name, config in configs.items():
        server = _server(config, env) if isinstance(config, dict) else None
        where = f"the server {name} of {shown(file)}"
        if server is None:
            pack.tree.source.note(f"Left out: {where}. Packs have stdio and HTTP servers only.")
        elif (rest := sorted(config.keys() - _CARRIED)) and pack.host:
            pack.tree.source.note(f"Left where it is: {where}, since it needs {', '.join(rest)}.")
        else:
            pack.add("mcp", name, map_text(server, _from_root))
            carried.append(name)
            if rest:
                pack.tree.source.note(f"Left out: {', '.join(rest)} of {where}.")
    return carried


def _server(config: Mapping[str, Any], env: Mapping[str, str]) -> dict[str, Any] | None:
    own_env, headers, args = (config.get(key) or {} for key in ("env", "headers", "args"))
    if not (
        isinstance(own_env, dict) and isinstance(headers, dict) and isinstance(args or [], list)
    ):
        return None
    kind = config.get("type", "http" if "url" in config else "stdio")
    server: dict[str, Any]
    if kind == "stdio" and config.get("command"):
        words = [str(word) for word in (config["command"], *args)]
        is_own = any(folder in word for folder in env.values() for word in words)
        server = {"command": words, "env": {**(env if is_own else {}), **own_env}}
    elif kind in ("http", "streamable-http") and config.get("url"):
        server = {"url": str(config["url"]), "headers": dict(headers)}
    else:
        return None
    return {key: value for key, value in server.items() if value}


def _from_root(text: str) -> str:
    return text.replace("${CLAUDE_PROJECT_DIR}", ".")
