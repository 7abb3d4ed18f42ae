"""What the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

PACKS = str(Path(sys.executable).with_name("packs"))


def environment(scratch):
    """A throw-away home, and bytecode cached as an install would have it."""
    (home := Path(scratch, "home")).mkdir(exist_ok=True)
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}


def seconds(command, cwd, env, stdin=b"", codes=(0,)):
    start = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, env=env, input=stdin, capture_output=True)
    elapsed = time.perf_counter() - start
    if done.returncode not in codes or b"Traceback" in done.stderr:
        raise SystemExit(f"{command} failed:\n{(done.stdout + done.stderr).decode()[-2000:]}")
    return elapsed


def median_ms(work, rounds):
    work()
    return 1000 * statistics.median(work() for _ in range(rounds))


def write(root, files):
    for name, text in files.items():
        (path := Path(root, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
