"""Times `packs import`, and a render as it is, of a marketplace and of one ten times its size."""

import json
import tempfile
from pathlib import Path

from timing import PACKS, environment, seconds, write

BODY = "Read the change, and say what could go wrong with it.\n" * 60


def marketplace(plugins):
    entries = [{"name": f"p{n}", "source": f"./p{n}"} for n in range(plugins)]
    files = {"m/.claude-plugin/marketplace.json": json.dumps({"plugins": entries})}
    for n in range(plugins):
        for name in ("skills/a/SKILL", "skills/b/SKILL", "commands/c", "agents/d", "agents/e"):
            files[f"m/p{n}/{name}.md"] = f"---\ndescription: Reviews\n---\n{BODY}"
    return files


def once(plugins, words, config):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        write(root, {**marketplace(plugins), "packs.yaml": config})
        return seconds([PACKS, *words], root, environment(scratch))


def main():
    jobs = {
        "import": (["import", "m"], "packs: {}"),
        "render as it is": (["render", "--target", "claude,opencode"], "packs: {m: {path: m}}"),
    }
    for title, job in jobs.items():
        for plugins in (10, 100):
            best = min(once(plugins, *job) for _ in range(3))
            print(f"{title}, {plugins * 5} items in {plugins} plugins: {best * 1000:.0f} ms")


if __name__ == "__main__":
    main()
