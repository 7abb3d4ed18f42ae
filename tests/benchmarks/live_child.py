"""Events through the rendered line server with every built-in pack on, as OpenCode sends them."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import PACKS, environment, seconds, write

from agentpacks.engine import plugins

LINES = ("git status --short", "cd api && pytest -q | tail -5", "grep -rn TODO src", "cat .env")


def rendered(scratch, rules=0):
    root, env = Path(tempfile.mkdtemp(dir=scratch)), environment(scratch)
    unmatched = {
        f"r{n}": {"on": "tool.before", "when": when, "deny": "No."}
        for n in range(rules)
        for when in [{"runs": f"tool{n} --go"} if n % 2 else {"path": f"services/s{n}/"}]
    }
    chosen = {**dict.fromkeys(plugins.pack_folders()), "team": {"path": "team"}}
    files = {"packs.yaml": {"packs": chosen}, "team/pack.yaml": {"rules": unmatched}}
    write(root, {name: json.dumps(data) for name, data in files.items()})
    seconds([PACKS, "render", "-t", "opencode"], root, env)
    return root, env


class Child:
    def __init__(self, root, env):
        self.root, self.sessions = root, 0
        command = [sys.executable, "-I", "-S", ".packs/run.py", "--serve", "opencode"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, cwd=self.root, env=env, **pipes)
        self.start()

    def start(self):
        self.sessions += 1
        return self.send("prompt", text="fix the parser", first=True, files=[])

    def send(self, hook, **fields):
        origin = {"version": 2, "cwd": str(self.root), "agent": ""}
        origin |= dict.fromkeys(("session", "root"), f"{self.process.pid}-{self.sessions}")
        line = json.dumps({"id": 1, "message": {"hook": hook, **origin, **fields}}).encode()
        start = time.perf_counter()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        while b'"reply"' not in (answer := self.process.stdout.readline())[:30]:
            assert answer and b'"error"' not in answer[:30], answer
        return 1000 * (time.perf_counter() - start)

    def events(self, count, pause=0.0):
        """Reads, edits and shell lines, before and after, and each request's instructions."""
        for n in range(count // 3):
            tool, given = [
                ("shell", {"command": f"{LINES[n // 3 % len(LINES)]} # {n}"}),
                ("read", {"path": f"src/app/m{n}.py"}),
                ("edit", {"path": f"src/app/m{n}.py", "oldString": "a", "newString": "b"}),
            ][n % 3]
            call = {"id": f"c{n}", "tool": tool, "input": given}
            result = {"output": f"line {n} of the output\n" * 40, "metadata": {"exit": 0}}
            for hook, fields in (("before", call), ("after", call | result), ("instructions", {})):
                yield self.send(hook, **fields)
                time.sleep(pause)

    def megabytes(self):
        size = subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])
        return int(size) / 1024

    def close(self):
        self.process.stdin.close()
        self.process.wait()


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for rules in (0, 1000):
            child = Child(*rendered(scratch, rules))
            times = list(child.events(1500, pause=0.003))
            middle, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(f"{rules:4} more rules: median {middle:.2f} ms, p95 {high:.2f} ms")
            child.close()
        child = Child(*rendered(scratch))
        for done in (10_000, 90_000):
            mean = statistics.mean(child.events(done))
            print(
                f"{done:,} more events with no pause: mean {mean:.2f} ms, {child.megabytes():.1f} MB"
            )
        for size in (1, 10):
            output = "tests/test_a.py::test_b PASSED [ 1%]\n" * (size * 27_000) + "1 passed in 1s\n"
            call = {"id": "big", "tool": "shell", "input": {"command": "pytest -v"}}
            took = child.send("after", **call, output=output, metadata={"exit": 0})
            print(f"a {size} MB tool result: {took:.0f} ms")
        child.close()


if __name__ == "__main__":
    main()
