"""The linter on a usual, a large and a huge spec, and what cavekit adds to a tool call."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from agentpacks.packs.cavekit.spec.lint import lint
from agentpacks.packs.cavekit.spec.parser import Spec

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from support.project import Project
from support.session import Session


def spec(lines):
    numbers = range(1, lines // 2)
    invariants = "".join(f"V{n}: ∀ upload → size ≤ {n} MB, as in §T.{n}\n" for n in numbers)
    tasks = "".join(f"T{n}|.|refuse a larger upload|V{n}|too large → 413\n" for n in numbers)
    return f"# SPEC\n## §G\nStore.\n## §V\n{invariants}## §T\nid|status|task|cites|accept\n{tasks}"


def milliseconds(work, times):
    def once():
        start = time.process_time()
        work()
        return (time.process_time() - start) * 1000

    return statistics.median(once() for _ in range(times))


def call(session):
    session.shell("git status")
    session.ran("git status")


def main():
    for lines in (100, 1000, 10_000):
        text = spec(lines)
        print(f"lint, {lines} lines: {milliseconds(lambda t=text: lint(Spec(t)), 5):.1f} ms of CPU")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_CONFIG_HOME"] = folder
        project = Project(Path(folder, "project"))
        project.write({"SPEC.md": spec(100), "packs.yaml": "packs: {}\n"})
        sessions = {"no pack": Session(project, "bare")}
        project.write({"packs.yaml": "packs: {cavekit: {}}\n"})
        sessions |= {name: Session(project, name) for name in ("outside a build", "in a build")}
        sessions["in a build"].command("ck:build")
        for name, session in sessions.items():
            cost = milliseconds(lambda s=session: call(s), 200)
            print(f"a shell call, before and after, {name}: {cost:.2f} ms of CPU")


if __name__ == "__main__":
    main()
