"""A quick stdio MCP server with the habits of real ones: banners, pages, pings, hangs, crashes."""

import json
import os
import sys

DRAFT = "https://json-schema.org/draft/2020-12/schema"
SCHEMA = {"$schema": DRAFT, "type": "object", "properties": {"text": {"type": "string"}}}
PAGES = {
    None: {"tools": [{"name": "echo", "inputSchema": SCHEMA}], "nextCursor": "more"},
    "more": {"tools": [{"name": name} for name in ("fail", "hang", "crash", "env.read")]},
}


def say(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, arguments):
    if name == "crash":
        sys.exit("out of cheese")
    text = os.environ.get("ODD", "") if name == "env.read" else f"{name}: {arguments.get('text')}"
    return {"content": [{"type": "text", "text": text}], "isError": name == "fail"}


def serve():
    if log := os.environ.get("STARTS"):
        with open(log, "a") as file:
            file.write("started\n")
    print("Listening on stdio\n[1, 2]", flush=True)
    for request in map(json.loads, sys.stdin):
        method, params = request.get("method"), request.get("params", {})
        if method == "initialize":
            say(id=request["id"], method="ping")
            assert json.loads(sys.stdin.readline())["result"] == {}
            say(id=request["id"], result={"protocolVersion": params["protocolVersion"]})
        elif method == "tools/list":
            say(id=request["id"], result=PAGES[params.get("cursor")])
        elif method == "tools/call" and params["name"] == "absent":
            say(id=request["id"], error={"code": -32602, "message": "no such tool"})
        elif method == "tools/call" and params["name"] != "hang":
            say(id=request["id"], result=call(params["name"], params["arguments"]))


if __name__ == "__main__":
    serve()
