"""Stands in for bash in a live run: `stub_shell.py PORT BASH ARGS...`. Standard library only.

The test is asked about each script. A stubbed line is never run, not even its redirections, and
neither is any line when the test does not answer.
"""

import json
import os
import socket
import sys


def main(port: str, bash: str, *args: str) -> None:
    if any(arg.startswith("-") and not arg.startswith("--") and "c" in arg for arg in args):
        body = json.dumps({"script": args[-1]}).encode()
        with socket.create_connection(("127.0.0.1", int(port))) as connection:
            head = f"POST /shell HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n"
            connection.sendall(head.encode() + body)
            result = json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])
        if result:
            sys.stdout.buffer.write(result["output"].encode())
            sys.exit(result["exit"])
    os.execv(bash, [bash, *args])


if __name__ == "__main__":
    main(*sys.argv[1:])
