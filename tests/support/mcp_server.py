"""An MCP server from the reference SDK: on stdio, or with `http` or `json` on a loopback port."""

import asyncio
import os
import socket
import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("reference", log_level="ERROR")


@server.tool()
def add(a: int, b: int) -> str:
    """Add two numbers."""
    return f"sum {a + b}"


@server.tool()
def variable(name: str) -> str:
    """Read the server's environment."""
    return os.environ[name]


def serve_http(json_response):
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = server.streamable_http_app(json_response=json_response)
    asyncio.run(uvicorn.Server(uvicorn.Config(app, log_level="error")).serve([listener]))


if __name__ == "__main__":
    if sys.argv[1:]:
        serve_http(sys.argv[1] == "json")
    else:
        server.run()
