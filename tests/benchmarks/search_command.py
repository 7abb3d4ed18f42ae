"""One search from a shell on an empty store, beside cavemem's own command."""

import sys
import tempfile
from pathlib import Path

from timing import PACKS, environment, median_ms, seconds, write
from tool_call import PEERS, install_peer


def main():
    install_peer()
    words = ["search", "parser", "--no-semantic"]
    lines = {
        "run.py cavemem search": [sys.executable, ".packs/run.py", "cavemem", *words],
        "packs run cavemem search": [PACKS, "run", "cavemem", *words],
        "cavemem search (the peer)": ["node", PEERS / "node_modules/cavemem/dist/index.js", *words],
    }
    for name, line in lines.items():
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, "project")
            env = environment(scratch) | {"CAVEMEM_NO_AUTOSTART": "1"}
            write(root, {"packs.yaml": "{targets: [claude], packs: [cavemem]}"})
            seconds([PACKS, "render"], root, env)
            took = median_ms(lambda job=(line, root, env): seconds(*job), 9)
            print(f"{name:28}{took:5.0f} ms")


if __name__ == "__main__":
    main()
