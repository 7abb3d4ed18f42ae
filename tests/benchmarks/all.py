"""Runs every benchmark, or the one named with the arguments that follow.

`--install` only fetches the peers, after which no benchmark needs a network.
"""

import os
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent
# Data that is not part of this project, by the variable that gives its path.
OUTSIDE = {"memory_recall": ("LOCOMO", "locomo10.json of snap-research/locomo")}


def chosen(words):
    names = sorted(path.stem for path in HERE.glob("*.py") if path.stem not in ("all", "timing"))
    if words and words[0] not in names:
        sys.exit(f"There is no benchmark {words[0]!r}. Choose from: {', '.join(names)}.")
    return words[:1] or names


def succeeds(name, arguments):
    print(f"\n== {name}", flush=True)
    if name in OUTSIDE and not arguments:
        variable, data = OUTSIDE[name]
        if not os.environ.get(variable):
            print(f"Skipped: set {variable} to the path of {data}.")
            return True
        arguments = [os.environ[variable]]
    start = time.monotonic()
    done = subprocess.run([sys.executable, HERE / f"{name}.py", *arguments])
    print(f"({time.monotonic() - start:.0f} s)")
    return done.returncode == 0


def main():
    words = sys.argv[1:]
    if words[:1] == ["--install"]:
        for module in map(import_module, chosen(words[1:])):
            if hasattr(module, "install_peer"):
                module.install_peer()
    elif failed := [name for name in chosen(words) if not succeeds(name, words[1:])]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
