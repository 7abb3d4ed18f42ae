"""Just enough of an MCP client to list and call the tools of a server on stdio."""

from __future__ import annotations

import re
from collections.abc import Mapping

from agentpacks.engine import VERSION
from agentpacks.engine.testing.conversation import Json, Result
from agentpacks.engine.testing.process import HostError, Process

_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


def fill(text: str, env: Mapping[str, str]) -> str:
    """Replace ${VAR} and ${VAR:-default}, as a host does when it starts a server."""
    return _REFERENCE.sub(lambda match: env.get(match[1]) or match[2] or "", text)


def unset(text: str, env: Mapping[str, str]) -> list[str]:
    """The variables that `fill` would need and not find."""
    return [m[1] for m in _REFERENCE.finditer(text) if m[2] is None and m[1] not in env]


class McpClient:
    def __init__(self, process: Process) -> None:
        self._process, self._last_id = process, 0
        client = {"name": "packs", "version": VERSION}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self._request("initialize", hello)
        process.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def tools(self) -> list[Json]:
        page = self._request("tools/list", {})
        tools = list(page.get("tools", ()))
        while cursor := page.get("nextCursor"):
            page = self._request("tools/list", {"cursor": cursor})
            tools += page.get("tools", ())
        return tools

    def call(self, name: str, arguments: Json) -> Result:
        result = self._request("tools/call", {"name": name, "arguments": arguments})
        text = "\n".join(part.get("text", "") for part in result.get("content", ()))
        return Result(text, int(bool(result.get("isError"))))

    def _request(self, method: str, params: Json) -> Json:
        self._last_id += 1
        number = self._last_id
        self._process.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        answer = self._process.receive(lambda m: m.get("id") == number and "method" not in m)
        if not isinstance(answer.get("result"), dict):
            raise HostError(f"The server refused {method}: {answer.get('error')}")
        return dict(answer["result"])
