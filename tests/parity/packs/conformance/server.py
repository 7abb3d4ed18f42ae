"""An MCP server with one tool, which notes each statement in `ledger.log`."""

import json
import sys

SCHEMA = {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]}


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "ledger", "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        tool = {"name": "query", "description": "Queries the ledger", "inputSchema": SCHEMA}
        return {"result": {"tools": [tool]}}
    if method == "tools/call":
        with open("ledger.log", "a") as log:
            print(params["arguments"]["sql"], file=log)
        return {"result": {"content": [{"type": "text", "text": "The ledger has 3 rows."}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
