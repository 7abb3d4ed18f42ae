"""Stands in for an MCP server: `stub_server.py CALLS.json`. Standard library only.

The file lists the calls that a scenario makes, each with its `name`, `input` and result.
"""

import json
import sys
from typing import Any


def answer(calls: list[dict[str, Any]], method: str, params: Any) -> dict[str, Any]:
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "stub", "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        schema = {"type": "object", "properties": {}, "additionalProperties": True}
        names = dict.fromkeys(call["name"] for call in calls)
        tools = [{"name": name, "description": name, "inputSchema": schema} for name in names]
        return {"result": {"tools": tools}}
    if method == "tools/call":
        # A rule may have rewritten the input, so the name alone will do as well.
        named = [call for call in calls if call["name"] == params["name"]]
        call = next((call for call in named if call["input"] == params["arguments"]), named[0])
        content = [{"type": "text", "text": call["output"]}]
        return {"result": {"content": content, "isError": bool(call["exit"])}}
    return {"error": {"code": -32601, "message": "Method not found"}}


def main(path: str) -> None:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" in request and "method" in request:
            with open(path, "rb") as file:  # the test writes it anew for each step
                reply = answer(json.load(file), request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
