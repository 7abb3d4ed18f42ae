"""A render for two hosts beside rulesync's, from the same text, taking turns.

"found" is a pack whose items lie in the usual folders, and "declared" one that lists each in
pack.yaml. Both also write the runtime, for which rulesync has no counterpart.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import PACKS, environment, seconds, write

sys.path.insert(0, str(Path(__file__).parents[1]))
from hosts import pinned

PEER = pinned.CACHE / "rulesync"
NODE = f"node-{pinned.PLATFORM}"
SENTENCE = "check the build before you change any file and say what failed with its line"
KINDS = ("skills", "commands", "agents")
OURS = [PACKS, "render", "-t", "claude,opencode"]
JOBS = ("first", "unchanged", "--check")


def install_peer():
    if not (PEER / "node_modules/rulesync").exists():
        flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        packages = ["rulesync@17.0.0", f"{NODE}@22"]
        subprocess.run(["npm", "install", "--prefix", PEER, *flags, *packages], check=True)
    modules = PEER / "node_modules"
    return [modules / NODE / "bin/node", modules / "rulesync/dist/cli/index.js"]


def items(skills, agents):
    """Yields (kind, name, description, body). There are as many commands as skills."""
    chance = random.Random(0)

    def text(lines):
        return "".join(
            " ".join(chance.choices(SENTENCE.split(), k=14)) + ".\n" for _ in range(lines)
        )

    for n in range(skills):
        yield "skills", f"s{n}", f'"Task {n}: {text(1).strip()}"', text(20)
        yield "commands", f"c{n}", text(1).strip(), text(10) + "$ARGUMENTS\n"
    for n in range(agents):
        yield "agents", f"a{n}", text(1).strip(), text(20)


def sources(skills, agents, declared=False):
    """Each skill has a reference file too."""
    files, sections = {}, dict.fromkeys(KINDS, "")
    for kind, name, description, body in items(skills, agents):
        path = f"skills/{name}/SKILL.md" if kind == "skills" else f"{kind}/{name}.md"
        named = f"name: {name}\n" * (kind != "commands")
        files[path] = body if declared else f"---\n{named}description: {description}\n---\n{body}"
        sections[kind] += f"  {name}:\n    description: {description}\n    file: {path}\n"
        if kind == "skills":
            files[f"skills/{name}/reference.md"] = body[::-1]
    listing = "".join(f"{kind}:\n{entries}" for kind, entries in sections.items())
    return files, "name: team\n" + listing * declared


def our_project(files, manifest):
    project = {f"team/{name}": text for name, text in {**files, "pack.yaml": manifest}.items()}
    return project | {"packs.yaml": "packs: {team: {path: team}}\n"}


def written(root):
    """Each item's file, and its text below the front matter."""
    folders = [root / host / kind for host in (".claude", ".opencode") for kind in KINDS]
    paths = (path for folder in folders for path in folder.rglob("*.md"))
    return {p.relative_to(root): p.read_text().rpartition("---\n")[2].strip() for p in paths}


def compare(sides, rounds):
    """Each side's median seconds for each job, and what it wrote."""
    times = {name: [] for name in sides}
    with tempfile.TemporaryDirectory() as scratch:
        env = environment(scratch)
        for _ in range(rounds):
            for name, (files, command) in sides.items():
                shutil.rmtree(root := Path(scratch, name), ignore_errors=True)
                (root / ".git").mkdir(parents=True)
                write(root, files)
                os.sync()
                lines = (command, command, [*command, "--check"])
                times[name].append([seconds(line, root, env) for line in lines])
        results = [written(Path(scratch, name)) for name in sides]
    assert all(result == results[0] for result in results), "the sides wrote different items"
    medians = {name: list(map(statistics.median, zip(*runs))) for name, runs in times.items()}
    return medians, len(results[0])


def main():
    features = ["--features", "skills,commands,subagents"]
    peer = [*install_peer(), "generate", "--targets", "claudecode,opencode", *features]
    for skills, agents, rounds in ((10, 2, 21), (1000, 250, 1)):
        files, manifest = sources(skills, agents)
        theirs = {f".rulesync/{n.replace('agents/', 'subagents/')}": t for n, t in files.items()}
        sides = {
            "rulesync": (theirs, peer),
            "found": (our_project(files, manifest), OURS),
            "declared": (our_project(*sources(skills, agents, declared=True)), OURS),
        }
        medians, count = compare(sides, rounds)
        print(f"{skills} skills, {skills} commands, {agents} agents: the same {count:,} files")
        for job, other, found, declared in zip(JOBS, *medians.values()):
            print(
                f"  {job:10} rulesync {other:6.3f} s   found {found:5.3f} s {other / found:4.1f}x"
                f"   declared {declared:5.3f} s {other / declared:4.1f}x"
            )
    medians, _ = compare({"default": ({}, OURS)}, 9)
    print("The default packs:", ", ".join(map("{} {:.3f} s".format, JOBS, medians["default"])))


if __name__ == "__main__":
    main()
