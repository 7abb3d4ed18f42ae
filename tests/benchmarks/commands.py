"""Each command, slash command and tool, in a usual project and in a very large one.

The large one has 100 packs with 1,000 rules and 500 skills, in a repository of 100,000 files.
Slash commands and the model's tools go to the running runtime; the rest start a process.
"""

import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from live_child import Child
from timing import PACKS, environment, median_ms, seconds, write

from agentpacks.engine import plugins
from agentpacks.engine.cli.main import COMMANDS as ALL_COMMANDS

ROUNDS = 3
# In this order, each round leaves the project as it found it. {n} is the round's number.
COMMANDS = (
    "render",
    "render --check",
    "list rules",
    "show p0",
    "lint",
    "explain shell 'git status'",
    "explain read .env",
    "log",
    "test p0",
    "doctor --target opencode",
    "run caveman stats",
    "run cavekit lint",
    "run cavemem search parser",
    "run cafekit generate-skill-catalog",
    "mcp cavemem",
    "export --target claude --out ../plugin{n}",
    "schema",
    "completion bash",
    "update",
    "new fresh{n}",
    "remove guard",
    "add guard",
    "import foreign --dry-run",
    "uninstall",
    "init --target claude,opencode",
)
TOOLS = (
    *("caveman " + words for words in ("stats", "check-filters", "validate SPEC.md SPEC.md")),
    *("cavekit " + words for words in ("lint", "next", "show T1", "next-id T", "audit")),
    *("cavekit " + words for words in ("evidence T1", "format", "add V holds{n}")),
    *("cavemem " + words for words in ("search parser", "status", "doctor", "export", "reindex")),
    *("cafekit " + words for words in ("validate-docs", "scan-staged", "check-layers")),
)
TYPED = {"caveman": "ultra", "caveman-compress": "NOTES.md", "caveman:compress": "NOTES.md"}
EXPOSED = {
    "search": {"query": "parser"},
    "list_sessions": {},
    "save": {"text": "Use tabs."},
    "get_observations": {"ids": [1]},
}
SPEC = "# SPEC\n## §G GOAL\nShip.\n## §V INVARIANTS\nV1: holds\n## §T TASKS\nid|status|task|cites\n"
SKILL = "---\ndescription: A skill\n---\nDo."


def team_pack(name):
    rules = {
        f"r{n}": {"on": "tool.before", "when": {"runs": f"{name}-{n} go"}, "deny": "No."}
        for n in range(10)
    }
    steps = [{"user": "go"}, {"shell": f"{name}-0 go", "expect": {"decision": "deny"}}]
    texts = {"pack.yaml": {"rules": rules}, "tests/a.yaml": {"a": {"steps": steps}}}
    skills = {f"skills/{name}-s{n}/SKILL.md": SKILL for n in range(5)}
    return skills | {path: json.dumps(data) for path, data in texts.items()}


def build(root, packs, files):
    config = "targets: [claude, opencode]\npacks:\n"
    config += "".join(f"  {name}: {{}}\n" for name in plugins.pack_folders())
    for name in (f"p{n}" for n in range(packs)):
        write(root / "team" / name, team_pack(name))
        config += f"  {name}: {{path: team/{name}}}\n"
    write(root, {f"src/d{n % 500}/m{n}.py": "pass\n" for n in range(files)})
    write(root, {f"foreign/skills/f{n}/SKILL.md": SKILL for n in range(packs * 5)})
    tasks = "".join(f"T{n + 1}|.|task {n}|V1\n" for n in range(packs * 4))
    notes = "You should always make sure to run the tests.\n\n" * packs
    write(root, {"packs.yaml": config, "SPEC.md": SPEC + tasks, "NOTES.md": notes})
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"]
    for words in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm."]):
        subprocess.run(["git", *words], cwd=root, check=True)


def time_child(child):
    def send(hook, **fields):
        return median_ms(lambda: child.send(hook, **fields) / 1000, ROUNDS)

    yield "session start", median_ms(lambda: child.start() / 1000, ROUNDS)
    yield "status line", send("status")
    for name, args in EXPOSED.items():
        yield f"tool {name}", send("tool", pack="cavemem", name=name, args=args)
    for name in json.loads((child.root / ".packs/rules.json").read_bytes())["commands"]:
        command = {"name": name, "args": TYPED.get(name, ""), "runs": True}
        yield f"/{name}", send("prompt", text="", first=False, files=[], command=command)


def time_processes(root, env):
    lines = {f"run.py {words}": [sys.executable, ".packs/run.py"] for words in TOOLS}
    lines |= {f"packs {words}": [PACKS] for words in COMMANDS}
    times = defaultdict(list)
    for n in range(ROUNDS):
        for name, program in lines.items():
            words = shlex.split(name.format(n=n))[1:]
            # Exit 1 is a check's finding, such as a host that is not installed.
            times[name].append(1000 * seconds([*program, *words], root, env, codes=(0, 1)))
    return {name.replace("{n}", ""): statistics.median(runs) for name, runs in times.items()}


def measure(packs, files):
    with tempfile.TemporaryDirectory() as scratch:
        root, env = Path(scratch, "project"), environment(scratch)
        build(root, packs, files)
        seconds([PACKS, "render"], root, env)
        with Child(root, env) as child:
            times = dict(time_child(child))
        return times | time_processes(root, env)


def main():
    assert {line.split()[0] for line in COMMANDS} == set(ALL_COMMANDS)
    usual, large = measure(2, 1000), measure(100, 100_000)
    print(f"{'ms':50}{'usual':>8}{'large':>8}")
    for name in usual:
        print(f"{name:50}{usual[name]:8.1f}{large[name]:8.1f}")


if __name__ == "__main__":
    main()
