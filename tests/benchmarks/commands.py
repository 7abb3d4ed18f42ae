"""Each command, slash command and model tool, in a usual project and in a very large one.

The large one has 100 packs with 1,000 rules and 500 skills, in a repository of 100,000 files.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from live_child import Child
from timing import PACKS, environment, median_ms, seconds, write

from agentpacks.engine import plugins

COMMANDS = (
    "--version",
    "render",
    "render --check",
    "list rules",
    "show p0",
    "lint",
    "explain shell git-status",
    "explain read .env",
    "log",
    "test p0",
    "doctor --target opencode",
    "run caveman stats",
    "run cavekit lint",
    "run cavemem search parser",
    "export --target claude",
)
TYPED = ("caveman ultra", "caveman-help", "caveman-stats", "workflow", "ck:init", "ck:audit")
TOOLS = {"search": {"query": "parser"}, "list_sessions": {}, "save": {"text": "Use tabs."}}
SPEC = "# SPEC\n## §G GOAL\nShip.\n## §V INVARIANTS\nV1: holds\n## §T TASKS\nid|status|task|cites\n"


def build(root, packs, files):
    chosen = dict.fromkeys(plugins.pack_folders())
    for pack in (f"p{n}" for n in range(packs)):
        rules = {
            f"r{n}": {"on": "tool.before", "when": {"runs": f"{pack}-{n} go"}, "deny": "No."}
            for n in range(10)
        }
        steps = [{"user": "go"}, {"shell": f"{pack}-0 go", "expect": {"decision": "deny"}}]
        texts = {
            f"skills/{pack}-s{n}/SKILL.md": "---\ndescription: A skill\n---\nDo." for n in range(5)
        }
        texts |= {
            "pack.yaml": json.dumps({"rules": rules}),
            "tests/a.yaml": json.dumps({"a": {"steps": steps}}),
        }
        write(root / "team" / pack, texts)
        chosen[pack] = {"path": f"team/{pack}"}
    write(root, {f"src/d{n % 500}/m{n}.py": f"x = {n}\n" for n in range(files)})
    tasks = "".join(f"T{n + 1}|.|task {n}|V1\n" for n in range(packs * 4))
    config = json.dumps({"targets": list(plugins.targets()), "packs": chosen})
    write(root, {"packs.yaml": config, "SPEC.md": SPEC + tasks})
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0"]
    for words in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm."]):
        subprocess.run(["git", *words], cwd=root, check=True)


def measure(scratch, packs, files):
    root, env = Path(tempfile.mkdtemp(dir=scratch)), environment(scratch)
    build(root, packs, files)
    seconds([PACKS, "render"], root, env)
    child, times = Child(root, env), {}
    for typed in TYPED:
        name, _, args = typed.partition(" ")
        prompt = {
            "text": "",
            "first": False,
            "files": [],
            "command": {"name": name, "args": args, "runs": True},
        }
        times[f"/{typed}"] = median_ms(lambda p=prompt: child.send("prompt", **p) / 1000, 5)
    for name, args in TOOLS.items():
        call = {"pack": "cavemem", "name": name, "args": args}
        times[f"tool {name}"] = median_ms(lambda c=call: child.send("tool", **c) / 1000, 5)
    times["status line"] = median_ms(lambda: child.send("status") / 1000, 5)
    times["session start"] = median_ms(lambda: child.start() / 1000, 5)
    child.close()
    lines = {f"packs {words}": [PACKS, *words.split()] for words in COMMANDS}
    lines["run.py cavemem search"] = [
        sys.executable,
        ".packs/run.py",
        "cavemem",
        "search",
        "parser",
    ]
    for name, line in lines.items():
        times[name] = median_ms(lambda line=line: seconds(line, root, env), 3)
    return times


def main():
    with tempfile.TemporaryDirectory() as scratch:
        usual, large = measure(scratch, 2, 1000), measure(scratch, 100, 100_000)
    print(f"{'ms':36}{'usual':>8}{'large':>8}")
    for name in usual:
        print(f"{name:36}{usual[name]:8.1f}{large[name]:8.1f}")


if __name__ == "__main__":
    main()
